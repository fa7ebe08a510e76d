package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The objects that a batch is to raise. The caller may fill one with another row before the flush,
 * and with the new version it could then overwrite a rival's save of that row.
 */
public final class BatchedObjects {
  /** What the configuration knows of its tables. */
  public interface Tables {
    /** Null unless a mapper library has mapped the column to a property of the class. */
    @Nullable String propertyOf(Class<?> type, String column);

    /** Whether the statement's calls may choose among several tables, of which this is one. */
    boolean isShard(String table, MappedStatement statement, SessionConnection connection)
        throws SQLException;
  }

  /** A call that checks a version, with the row that it had when the caller made it. */
  public record Save(VersionedCall version, RowPicked row) {
    CarriedVersion carried() {
      return version.carried;
    }
  }

  private record Raising(Save save, SavedObject object) {}

  private record Target(String statement, String table) {}

  private final SessionConnection connection;

  /** For each object that carries a version, the latest call that raises it. */
  private final IdentityHashMap<Object, Raising> latest = new IdentityHashMap<>();

  private final Map<Target, Boolean> shards = new HashMap<>();

  public BatchedObjects(SessionConnection connection) {
    this.connection = connection;
  }

  /** Has a new save expect what the earlier ones will give its object, if they are of its row. */
  public void link(Save save) throws SQLException {
    Object holder = save.carried().holder();
    Raising earlier = latest.remove(holder);
    if (earlier == null) {
      return;
    }
    if (earlier.object.keepsItsKey(earlier.save.row.now(), connection)
        && (save.row.isOneRow(connection)
            ? save.row.isSameAs(earlier.save.row, connection)
            : earlier.object.keyTellsItsRow || !earlier.object.hasChanged())) {
      latest.put(holder, earlier);
      save.carried().follow(earlier.save.carried(), true);
    } else {
      save.carried().supersede(earlier.save.carried());
    }
  }

  /** Takes a save that has joined the batch. */
  public void add(Save save, Tables tables) throws SQLException {
    Object holder = save.carried().holder();
    if (holder != null && save.carried().raises) {
      SavedObject object =
          new SavedObject(
              holder,
              save.row,
              save.version.isRenamed() || isShard(save, tables),
              column -> tables.propertyOf(holder.getClass(), column),
              connection);
      save.carried().queued();
      latest.put(holder, new Raising(save, object));
    }
  }

  /** {@code queuing} is the save that is on its way to the batch, if any. */
  public Changes changes(@Nullable Save queuing) throws SQLException {
    Changes changes = new Changes();
    for (Raising each : List.copyOf(latest.values())) {
      if (each.object.hasChanged()) {
        // A save that is on its way has shown whose the object is.
        if (each.object.keyTellsItsRow
            || (queuing != null && queuing.carried().follows(each.save.carried()))) {
          changes.doubt(each.save, false);
        } else {
          changes.ofUnknownRows.add(each.save);
        }
      }
    }
    return changes;
  }

  public void clear() {
    latest.clear();
    shards.clear();
  }

  private boolean isShard(Save save, Tables tables) throws SQLException {
    Target target = new Target(save.version.statement.getId(), save.carried().table());
    Boolean known = shards.get(target);
    if (known == null) {
      known = tables.isShard(target.table, save.version.statement, connection);
      shards.put(target, known);
    }
    return known;
  }

  /** The saves whose objects or arguments the caller has changed before a flush. */
  public final class Changes {
    private final List<Save> ofUnknownRows = new ArrayList<>();

    /** For each: whether its arguments lead somewhere else by now. */
    private final IdentityHashMap<Save, Boolean> doubtful = new IdentityHashMap<>();

    private final Map<String, String> searchPaths = new HashMap<>();

    private void doubt(Save save, boolean movedOn) throws SQLException {
      doubtful.put(save, movedOn);
      String table = save.carried().table();
      if (!searchPaths.containsKey(table)) {
        searchPaths.put(table, connection.searchPathOf(table, save.version.statement));
      }
    }

    /** Call before the objects are raised. */
    public void detachRefilled() throws SQLException {
      ofUnknownRows.forEach(save -> save.carried().detach());
      for (Raising each : List.copyOf(latest.values())) {
        RowPicked now = each.save.row.now();
        if (!each.object.keepsItsKey(now, connection)) {
          each.save.carried().detach();
        } else if (each.save.row.isApartFrom(now, connection)) {
          // The caller may only have gone on to the next tenant.
          doubt(each.save, true);
        }
      }
    }

    /** Call once they have been raised. */
    public void limitRaises(SessionTransaction transaction) {
      doubtful.forEach(
          (save, movedOn) ->
              save.carried()
                  .limitToItsTable(
                      searchPaths.getOrDefault(save.carried().table(), ""),
                      save.row.part(),
                      movedOn,
                      transaction));
    }
  }
}
