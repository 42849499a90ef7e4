#include "replica/backup.hpp"

#include "replica/offline_host.hpp"
#include "replica/replica.hpp"
#include "replica/scan_spool.hpp"

namespace tally {

struct BackupWriter::Parts {
  explicit Parts(Disk& disk) : replica(config, disk, host), spool(disk, {}) {}

  Config config;
  OfflineHost host;
  Replica replica;
  ScanSpool spool;
};

BackupWriter::BackupWriter(Disk& disk) : parts_(std::make_unique<Parts>(disk)) {}

BackupWriter::~BackupWriter() = default;

bool BackupWriter::add(std::string_view chunk) {
  if (!parts_->spool.add(chunk)) return false;
  Replica& replica = parts_->replica;
  replica.begin_merge(parts_->spool.header());
  while (replica.is_catching_up()) {
    replica.commit();
    if (replica.is_disk_full()) throw DiskFull("the disk has no room for the backup");
  }
  replica.checkpoint_now();
  return true;
}

}  // namespace tally
