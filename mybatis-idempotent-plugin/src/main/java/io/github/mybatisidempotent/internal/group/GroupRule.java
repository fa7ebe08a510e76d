package io.github.mybatisidempotent.internal.group;

import io.github.mybatisidempotent.internal.bulk.CallRecorder;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.mybatis.TransactionFields;
import io.github.mybatisidempotent.internal.write.DirectWriter;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import javax.sql.DataSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** What the calls of one {@code @GroupCommit} method share. Thread-safe. */
public final class GroupRule {
  private static final int MAX_LANES = 4096;

  /** The pool stands for the user and the settings, and the database confirms the router's word. */
  private record Route(DataSource pool, Database database) {}

  final Pools pools;
  final CallRecorder recorder;
  private final Map<Route, Lane> lanes = new ConcurrentHashMap<>();
  private volatile @Nullable TransactionFields latest;

  public GroupRule(String method, Configuration configuration) {
    pools = new Pools(method);
    recorder = new CallRecorder(configuration);
  }

  public Writer writer(Request request) {
    return request.session().batch != null
            || request.returned() != null
            || request.session().transaction.isOpen()
        ? new DirectWriter(request)
        : new GroupWriter(request, this);
  }

  Lane lane(DataSource pool, Database database, LongSupplier clock) {
    Route route = new Route(pool, database);
    Lane lane = lanes.get(route);
    if (lane != null) {
      return lane;
    }
    if (lanes.size() >= MAX_LANES) {
      lanes.clear(); // Those who wait in one still have it, and finish there.
    }
    return lanes.computeIfAbsent(route, unused -> new Lane(clock));
  }

  /** Null for a kind of transaction that cannot give its connection back. */
  @Nullable TransactionFields fieldsOf(Transaction transaction) {
    TransactionFields known = latest;
    if (known == null || known.type != transaction.getClass()) {
      known = TransactionFields.of(transaction.getClass());
      latest = known;
    }
    return known;
  }
}
