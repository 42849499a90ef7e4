// usage: node node_redis.js URL
const assert = require("node:assert/strict");
const { createClient } = require("redis");

async function main(url) {
  const client = createClient({ url });
  const subscriber = client.duplicate();
  await Promise.all([client.connect(), subscriber.connect()]);

  assert.equal(await client.set("greeting", "hello", { EX: 1000 }), "OK");
  assert.deepEqual(await client.multi().incr("views").incrBy("views", 4).get("greeting").exec(), [1, 5, "hello"]);
  await client.hSet("user", { name: "alice", city: "Oslo" });
  assert.deepEqual({ ...(await client.hGetAll("user")) }, { name: "alice", city: "Oslo" });
  assert.equal(await client.sendCommand(["LIKE", "post", "alice"]), 1);
  await assert.rejects(client.sAdd("greeting", "x"), /WRONGTYPE/);

  // This client holds cursors as numbers, so one above 2^53 would lose members.
  const members = Array.from({ length: 2000 }, (_, number) => `member${number}`).sort();
  await client.sAdd("many", members);
  const scanned = [];
  for await (const page of client.sScanIterator("many")) scanned.push(page);
  assert.deepEqual(scanned.flat().sort(), members);

  let receive;
  const received = new Promise((resolve) => (receive = resolve));
  await subscriber.subscribe("news", receive);
  assert.equal(await client.publish("news", "extra"), 1);
  assert.equal(await received, "extra");

  await Promise.all([client.quit(), subscriber.quit()]);
}

main(process.argv[2]).catch((error) => {
  console.error(error);
  process.exit(1);
});
