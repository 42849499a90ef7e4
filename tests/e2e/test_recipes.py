"""Runs the files of docs/recipes/ from three nodes at once, linked and cut, and shows the naive forms failing."""

import contextlib
import json
import time

import pytest
import redis

import company_lock
import documents
import events
import last_admin
import rate_limit
import saga
import stale_totals
import versioned_save
from harness import at_once, meanwhile, wait_until

ROUNDS = range(10)


@pytest.fixture(scope="module")
def nodes(module_lab):
    return module_lab.cluster(3)


@pytest.fixture
def sites(nodes):
    """A client of each node of an empty cluster."""
    nodes[0].call("STRICT", "FLUSHALL")
    nodes.settle()
    return [node.client() for node in nodes]


@pytest.fixture
def apart(nodes):
    """Cuts every node off for the length of a block."""

    @contextlib.contextmanager
    def partition():
        nodes.settle()
        nodes.partition(*nodes)
        try:
            yield
        finally:
            nodes.heal()
            nodes.settle()

    return partition


def refused_everywhere(sites, action):
    for db in sites:
        with pytest.raises(redis.ResponseError, match="UNREACHABLE"):
            action(db)


def strict(db, *command):
    return db.execute_command("STRICT", *command)


def test_versioned_save(nodes, sites, apart):
    def save(db, loaded):
        try:
            return versioned_save.save(db, "record", loaded, loaded.fields | {str(sites.index(db)): loaded.version})
        except versioned_save.Conflict as conflict:
            return conflict

    for number in ROUNDS:
        nodes.settle()
        loaded = {db: versioned_save.load(db, "record") for db in sites}
        outcomes = at_once(sites, lambda db, loaded=loaded: save(db, loaded[db]))
        [winner] = [outcome for outcome in outcomes if isinstance(outcome, versioned_save.Record)]
        assert winner.version == number + 1
        assert [outcome.current for outcome in outcomes if outcome is not winner] == [winner] * 2

    def merge_until_saved(db):
        outcome = save(db, versioned_save.Record({}))
        while isinstance(outcome, versioned_save.Conflict):
            outcome = save(db, outcome.current)

    at_once(sites, merge_until_saved)
    with apart():
        merged = versioned_save.load(sites[0], "record")
        assert sorted(merged.fields.values()) == [10, 11, 12]
        refused_everywhere(sites, lambda db: save(db, merged))
        # Naive: compare the version, then write. All three are told that they have saved.
        for index, db in enumerate(sites):
            assert versioned_save.load(db, "record") == merged
            db.set("record", json.dumps({"version": merged.version + 1, "fields": {"editor": index}}))
    assert len(sites[0].execute_command("VERSIONS", "record")) == 3


def test_company_lock(sites, apart):
    tokens = []

    def hire(db):
        companies = ["acme", "bolt", "core"] * 2
        mine = companies[sites.index(db) :][:2]
        for _ in ROUNDS:
            while not (lease := company_lock.acquire(db, mine, 60_000)):
                pass
            tokens.extend(lease.items())
            staff = {company: str(int(db.hget(company, "staff") or 0) + 1) for company in mine}
            changes = {company: {"staff": count} for company, count in staff.items()}
            changes |= {f"{company}:employees": {count: "hired"} for company, count in staff.items()}
            assert company_lock.write(db, lease, changes)
            company_lock.release(db, lease)

    at_once(sites, hire)
    a, b, c = sites
    for company in ("acme", "bolt", "core"):
        assert [token for name, token in tokens if name == company] == list(range(1, 21))
        assert (strict(a, "HGET", company, "staff"), a.hlen(f"{company}:employees")) == ("20", 20)

    late = company_lock.acquire(a, ["acme"], 100)
    successor = wait_until(lambda: company_lock.acquire(b, ["acme", "bolt"], 60_000))
    assert not company_lock.write(a, late, {"acme": {"staff": "0"}})
    company_lock.release(a, late)
    assert company_lock.acquire(c, ["core", "acme"], 60_000) is None
    assert company_lock.write(c, successor, {"acme": {"name": "Acme"}})
    with apart():
        refused_everywhere(sites, lambda db: company_lock.acquire(db, ["core"], 60_000))
        refused_everywhere(sites, lambda db: company_lock.write(db, successor, {"acme": {"staff": "0"}}))
        # Naive: a lock that each node grants alone has three holders.
        assert [db.execute_command("LOCAL", "SET", "lock:core", "me", "NX") for db in sites] == ["OK"] * 3
    assert a.hgetall("acme") == {"staff": "20", "name": "Acme"}


def test_last_admin(nodes, sites, apart):
    admins = dict(zip(sites, ("ann", "bob", "cat"), strict=True))
    for company in [*ROUNDS, "busy", "cut"]:
        for db, user in admins.items():
            last_admin.promote(db, company, user)
    for company in ROUNDS:
        assert sorted(at_once(sites, lambda db, company=company: last_admin.demote(db, company, admins[db]))) == [
            0,
            1,
            1,
        ]
        assert strict(sites[0], "SCARD", f"admins:{company}") == 1

    # A demotion at another company is under way throughout, and is neither held up nor made to start again.
    with sites[0].pipeline() as other:
        other.watch("admins:cut")
        assert at_once(sites[1:], lambda db: last_admin.demote(db, "busy", admins[db])) == [True, True]
        other.multi()
        assert other.scard("admins:cut").execute() == [3]

    with apart():
        refused_everywhere(sites, lambda db: last_admin.demote(db, "cut", admins[db]))
        # Naive: count, then remove.
        for db, user in admins.items():
            assert db.scard("admins:cut") == 3
            db.srem("admins:cut", user)
    assert sites[0].scard("admins:cut") == 0


def test_saga(nodes, sites, apart):
    names = ("reserve", "charge", "ship")
    steps = [lambda pipe, request, name=name: pipe.append(f"log:{request}", f"{name} ") for name in names]

    def die(pipe, request):
        pipe.append(f"log:{request}", "half a step ")
        raise SystemExit

    def work(db):
        for request in ROUNDS:
            saga.start(db, str(request))
        while strict(db, "SCARD", saga.QUEUE):
            with contextlib.suppress(SystemExit):
                saga.work(db, [die] * 3)
            saga.work(db, steps)

    saga.start(sites[0], "cut")
    sites[0].sadd("naive", "charge", "ship")
    with apart():
        refused_everywhere(sites, lambda db: saga.work(db, steps))
        # Naive: act, then take the command off the queue. Every site does the step.
        for db in sites:
            assert db.sismember("naive", "charge")
            db.incr("charges")
            db.srem("naive", "charge")
    assert sites[0].get("charges") == "3"
    # Naive: pop, then act. A worker that dies between the two leaves nothing for the next.
    assert [db.spop("naive") for db in sites[:2]] == ["ship", None]

    at_once(sites, work)
    assert (
        strict(sites[0], "MGET", *(f"log:{request}" for request in [*ROUNDS, "cut"])) == ["reserve charge ship "] * 11
    )


def test_at_least_once_events(sites, apart):
    sites[0].set("balance:ann", 1000)
    balances = at_once(sites, lambda db: [events.withdraw(db, str(event), "ann", 10) for event in ROUNDS])
    assert balances == [list(range(990, 890, -10))] * 3
    sites[0].set("balance:naive", 1000)
    with apart():
        refused_everywhere(sites, lambda db: events.withdraw(db, "cut", "ann", 100))
        # Naive: remember the ids in a set.
        for db in sites:
            if db.sadd("seen", "cut"):
                db.decrby("balance:naive", 100)
    assert at_once(sites, lambda db: events.withdraw(db, "cut", "ann", 100)) == [800] * 3
    assert sites[0].mget("balance:ann", "balance:naive") == ["800", "700"]


def test_rate_limit(sites, apart):
    def admitted(db, user, exact, now=0):
        requests = ["shared", *(f"{sites.index(db)}:{number}" for number in ROUNDS)]
        answers = [rate_limit.allow(db, user, request, 5, 60, now, exact) for request in requests * 2]
        assert answers[: len(requests)] == answers[len(requests) :]
        return {request for request, answer in zip(requests, answers, strict=False) if answer}

    def count(*arguments):
        return len(set().union(*at_once(sites, lambda db: admitted(db, *arguments))))

    assert count("ann", True) == count("ann", True, 60) == 5
    assert 5 <= count("bob", False) <= 15
    with apart():
        refused_everywhere(sites, lambda db: admitted(db, "cat", True))
        assert count("cat", False) == 1 + 3 * 4
    assert not rate_limit.allow(sites[0], "cat", "late", 5, 60, 0, False)
    # Naive: count calls. One request, tried six times, uses up the quota.
    assert [strict(db, "INCR", "calls") <= 5 for db in sites * 2] == [True] * 5 + [False]


def test_stale_totals(nodes, sites, apart):
    a, b, c = sites

    def payroll():
        nodes.settle()
        return int(a.get("payroll:acme")), sum(map(int, a.hvals("salaries:acme"))), a.scard(stale_totals.STALE)

    def change(db):
        for salary in range(1, 31):
            stale_totals.set_salary(db, "acme", str(sites.index(db)), salary)

    with meanwhile(*(lambda db=db: stale_totals.run_job(db, 1) for db in sites)):
        at_once(sites, change)
    assert stale_totals.run_job(a, 2)
    assert payroll() == (90, 90, 0)

    raises = [100]

    def sum_during_a_change(salaries):
        assert not stale_totals.run_job(c, 0)
        if raises:
            stale_totals.set_salary(b, "acme", "new", raises.pop())
        return sum(salaries)

    stale_totals.set_salary(c, "acme", "2", 40)
    assert stale_totals.run_job(a, 3, sum_during_a_change)
    assert payroll() == (200, 200, 0)

    with apart():
        for db in sites:
            stale_totals.set_salary(db, "acme", str(sites.index(db)), 100)
        refused_everywhere(sites, lambda db: stale_totals.run_job(db, 4))
    stale_totals.switch(b, on=False)
    assert not stale_totals.run_job(c, 5)
    assert (payroll(), a.hget(stale_totals.JOB, "last_run")) == ((200, 400, 1), "3")
    stale_totals.switch(a, on=True)
    assert stale_totals.run_job(c, 6)
    assert (payroll(), a.hget(stale_totals.JOB, "last_run")) == ((400, 400, 0), "6")

    # Naive: compute, then clear the flag. A change in between is left unflagged.
    a.set("payroll:acme", sum(map(int, a.hvals("salaries:acme"))))
    stale_totals.set_salary(b, "acme", "new", 150)
    nodes.settle()
    a.srem(stale_totals.STALE, "acme")
    assert payroll() == (400, 450, 0)


def test_whole_documents_and_references(nodes, sites, apart):
    catalogues = [documents.Catalogue(db) for db in sites]
    offers = [{"price": price, "currency": currency} for price, currency in ((9, "EUR"), (1500, "JPY"), (8, "GBP"))]

    def save_everywhere():
        at_once(range(3), lambda at: catalogues[at].save("product:1", offers[at] | {"category": "category:1"}))

    def all_show(category):
        nodes.settle()
        wait_until(lambda: all(each.product("product:1")["category"] == category for each in catalogues))
        first, *others = (each.product("product:1") for each in catalogues)
        assert others == [first] * 2
        assert first in [offer | {"category": category} for offer in offers]

    catalogues[0].save("category:1", {"name": "Tea"})
    save_everywhere()
    all_show({"name": "Tea"})
    reads = sites[1].info("stats")["keyspace_hits"]
    assert catalogues[1].category("category:1") == {"name": "Tea"}
    assert sites[1].info("stats")["keyspace_hits"] == reads
    # Naive: a cache that only its own process's writes invalidate, and a product that is saved field by field.
    naive_cache = sites[1].get("category:1")
    sites[0].hset("naive", mapping=offers[0])

    with apart():
        save_everywhere()
        catalogues[2].save("category:1", {"name": "Teas"})
        sites[1].hset("naive", mapping=offers[1])
        time.sleep(0.005)  # within one millisecond either could be the later
        sites[2].hset("naive", "price", 10)
    all_show({"name": "Teas"})
    assert naive_cache != sites[1].get("category:1")
    assert sites[0].hgetall("naive") == {"price": "10", "currency": "JPY"}

    sites[0].delete("category:1")
    all_show(None)
    assert catalogues[0].product("product:2") is None
