package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mapper.FlexDeletes;
import io.github.mybatisidempotent.internal.mapper.PlusDeletes;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * The version that calls of one statement bring for a declared table, and what follows from its
 * value. Immutable.
 */
public final class CallCheck {
  public final HeldVersion held;

  /** Null if only the rendered SQL has the value. */
  public final @Nullable PropertyPath path;

  private final MappedStatement statement;
  private final Findings findings;
  private final boolean raisesOnNull;
  private final boolean mayBeLibrarysObject;

  private CallCheck(HeldVersion held, MappedStatement statement, Findings findings) {
    this.held = held;
    this.statement = statement;
    this.findings = findings;
    path =
        held.path() == null || held.kind() == HeldVersion.Kind.MANY
            ? null
            : PropertyPath.of(held.path(), statement.getConfiguration());
    Entity entity = findings.entities.behind(statement);
    mayBeLibrarysObject =
        entity != null && entity.fillsDeletes() && statement.getId().endsWith(".deleteById");
    raisesOnNull = held.table().raisesOnNull();
  }

  /** Null if the arguments hold no version of a row that the SQL writes. */
  static @Nullable CallCheck find(
      List<TableSql.Guarded> writes,
      MappedStatement statement,
      CallArguments arguments,
      Findings findings,
      List<GuardedTable> guarded) {
    List<HeldVersion> held =
        writes.stream()
            .map(
                each ->
                    VersionSearch.find(each.write(), each.guard(), arguments, findings, guarded))
            .filter(Objects::nonNull)
            .limit(2)
            .toList();
    if (held.isEmpty()) {
      writes.forEach(
          each -> requireNoneLeftBehind(each.guard().table(), statement, arguments, findings));
    }
    if (held.size() > 1 && held.stream().allMatch(each -> each.kind() == HeldVersion.Kind.ONE)) {
      throw new InvalidGuardException(
          "Its arguments hold the versions of several rows, which one statement's count cannot check. Write each row with a call of its own, in one transaction.");
    }
    return held.isEmpty() ? null : new CallCheck(held.get(0), statement, findings);
  }

  /** Refuses a delete by Flex of an entity whose version has not reached MyBatis. */
  private static void requireNoneLeftBehind(
      GuardedTable table, MappedStatement statement, CallArguments arguments, Findings findings) {
    Entity entity = findings.entities.behind(statement);
    if (entity != null
        && table.properties().stream().anyMatch(entity.properties()::containsValue)
        && FlexDeletes.hasLostItsObject(
            statement, entity.type(), arguments.bound.getParameterObject())) {
      throw new InvalidGuardException(
          "MyBatis-Flex has passed on only the key of an entity of the declared table "
              + table.name()
              + ", so its version cannot be checked. Call the mapper's delete(entity), or deleteById(id) to delete the row at any version.");
    }
  }

  /** For a call that is past the point where a check can be added. */
  static void requireNone(
      TableSql sql,
      List<TableSql.Guarded> writes,
      MappedStatement statement,
      BoundSql bound,
      Findings findings,
      List<GuardedTable> guarded) {
    sql.requireValues(bound);
    CallCheck check =
        find(writes, statement, new CallArguments(statement, bound, findings), findings, guarded);
    if (check != null && check.applies(bound.getParameterObject(), bound, null)) {
      throw new InvalidGuardException(
          "Its arguments hold the version of the declared table "
              + check.held.table().name()
              + ", which did not show before the call. Mark it @VersionGuarded to check that version, or @VersionBumped to raise it unchecked.");
    }
  }

  /**
   * Whether this call is checked. If not, its rows' versions are only raised.
   *
   * @param bound may be null if there is a path
   * @param passed the versions as they were before other plugins saw the call
   */
  public boolean applies(
      @Nullable Object parameter, @Nullable BoundSql bound, @Nullable PassedVersions passed) {
    Configuration configuration = statement.getConfiguration();
    if (held.kind() == HeldVersion.Kind.MANY) {
      String holder = Arguments.holderOf(requireNonNull(held.path()));
      String property = requireNonNull(held.path()).substring(holder.length());
      List<Object> elements =
          new CallArguments(statement, requireNonNull(bound), findings).elements(holder, property);
      if (raisesOnNull
          && !elements.isEmpty()
          && elements.stream()
              .allMatch(
                  element ->
                      element == null
                          || configuration.newMetaObject(element).getValue(property) == null)) {
        return false;
      }
      throw new InvalidGuardException(
          "It writes the declared table "
              + held.table().name()
              + ". "
              + (findings.entities.behind(statement) == null
                  ? VersionRule.ownVersions()
                  : "The entities have their own versions, which one statement's count cannot check. Write each with a call of its own, in one transaction."));
    }
    Object version;
    if (path == null) {
      version = BoundValues.read(configuration, requireNonNull(bound), held.placeholder());
    } else {
      PropertyPath.Slot slot = path.locate(parameter);
      version =
          slot == null ? null : passed == null ? slot.get() : passed.in(slot, path.lastName());
    }
    if (mayBeLibrarysObject && PlusDeletes.hasMadeTheObject(version == null)) {
      return false;
    }
    if (version == null && !raisesOnNull) {
      throw new InvalidGuardException(
          "It writes the declared table "
              + held.table().name()
              + ", and the version '"
              + Objects.requireNonNullElse(held.path(), held.column())
              + "' is null, so there is nothing to check. Pass the version that was read with the row."
              + " If it is meant to write from a fresh object, list the table in raiseOnNullVersion.");
    }
    if (version != null && held.kind() == HeldVersion.Kind.MAY_BE_NEXT) {
      throw new InvalidGuardException(
          "It sets the version of the declared table "
              + held.table().name()
              + " and checks none, so the value may be the version that was read, or the next."
              + " Compare the version that was read in WHERE. For a write with no check, leave the version out: it is raised for you.");
    }
    if (held.kind() == HeldVersion.Kind.MAY_BE_FRESH && !raisesOnNull) {
      throw new InvalidGuardException(
          "It writes the declared table "
              + held.table().name()
              + " from an entity that has no key and the version that its class starts with, so it may be a fresh object or one that was read."
              + " To check that version, give the entity its key. For a write with no check, set the version to null, or list the table in raiseOnNullVersion.");
    }
    return version != null && held.kind() == HeldVersion.Kind.ONE;
  }
}
