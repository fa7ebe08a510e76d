package io.github.mybatisidempotent.proxies;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.apache.seata.core.context.RootContext;
import org.apache.seata.core.exception.TransactionException;
import org.apache.seata.core.exception.TransactionExceptionCode;
import org.apache.seata.core.model.BranchStatus;
import org.apache.seata.core.model.BranchType;
import org.apache.seata.core.model.GlobalStatus;
import org.apache.seata.core.model.Resource;
import org.apache.seata.rm.DefaultResourceManager;
import org.apache.seata.rm.datasource.DataSourceManager;
import org.apache.seata.rm.datasource.DataSourceProxy;

/**
 * A mock of Seata's coordinator, which keeps branches and global locks in memory. It takes the
 * place of every call that would go over the network. The proxy and the undo are Seata's own.
 */
final class Coordinator extends DataSourceManager {
  /** The width of {@code pk} in the lock table of a real coordinator. */
  private static final int MAX_LOCKED_KEY = 36;

  private record Branch(long id, String resource) {}

  private final Map<String, Deque<Branch>> branches = new HashMap<>();
  private final Map<String, String> lockHolders = new HashMap<>();
  private long lastBranch;

  DataSource proxy(TestDatabase db) {
    // The first use installs the real managers, so it has to come before the mock.
    DefaultResourceManager.get();
    DefaultResourceManager.mockResourceManager(BranchType.AT, this);
    db.execute(
        "CREATE TABLE undo_log (id "
            + db.vendor().identity()
            + ", branch_id BIGINT, xid VARCHAR(128), context VARCHAR(128), rollback_info "
            + (db.vendor().isMySqlFamily() ? "LONGBLOB" : "BYTEA")
            + ", log_status INT, log_created TIMESTAMP(6), log_modified TIMESTAMP(6), UNIQUE (xid, branch_id))");
    return new DataSourceProxy(db.dataSource());
  }

  /** Runs work in a new global transaction, which stays undecided. Returns its id. */
  String run(Runnable work) {
    String xid = UUID.randomUUID().toString();
    RootContext.bind(xid);
    try {
      work.run();
      assertThat(RootContext.getXID()).isEqualTo(xid);
    } finally {
      RootContext.unbind();
    }
    return xid;
  }

  synchronized void commit(String xid) {
    branches.remove(xid);
    lockHolders.values().removeIf(xid::equals);
  }

  synchronized void rollBack(String xid) throws TransactionException {
    for (Branch branch : branches.getOrDefault(xid, new ArrayDeque<>())) {
      assertThat(branchRollback(BranchType.AT, xid, branch.id, branch.resource, null))
          .isEqualTo(BranchStatus.PhaseTwo_Rollbacked);
    }
    commit(xid);
  }

  synchronized void forgetAll() {
    branches.clear();
    lockHolders.clear();
  }

  @Override
  public void registerResource(Resource resource) {
    getManagedResources().put(resource.getResourceId(), resource);
  }

  @Override
  public synchronized Long branchRegister(
      BranchType type, String resource, String client, String xid, String data, String lockKeys)
      throws TransactionException {
    if (!lockQuery(type, resource, xid, lockKeys)) {
      throw new TransactionException(TransactionExceptionCode.LockKeyConflict);
    }
    rows(lockKeys).forEach(row -> lockHolders.put(row, xid));
    branches
        .computeIfAbsent(xid, unused -> new ArrayDeque<>())
        .push(new Branch(++lastBranch, resource));
    return lastBranch;
  }

  @Override
  public synchronized boolean lockQuery(
      BranchType type, String resource, String xid, String lockKeys) {
    return rows(lockKeys).stream()
        .allMatch(row -> !lockHolders.containsKey(row) || lockHolders.get(row).equals(xid));
  }

  @Override
  public void branchReport(
      BranchType type, String xid, long branch, BranchStatus status, String data) {
    // The undo log alone decides what a rollback does.
  }

  @Override
  public GlobalStatus getGlobalStatus(BranchType type, String xid) {
    return GlobalStatus.Begin;
  }

  private static List<String> rows(String lockKeys) {
    List<String> rows = new ArrayList<>();
    for (String table : lockKeys.split(";", -1)) {
      String[] nameAndKeys = table.split(":", 2);
      for (String key : nameAndKeys[1].split(",", -1)) {
        assertThat(key).hasSizeLessThanOrEqualTo(MAX_LOCKED_KEY);
        rows.add(nameAndKeys[0] + ":" + key);
      }
    }
    return rows;
  }
}
