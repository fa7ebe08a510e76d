package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Write;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** One annotated call on its way from above the other plugins to beneath them. */
final class CallThroughPlugins {
  private final Request lead;
  private final Write.Rest rest;
  private boolean arrived;
  private boolean done;

  CallThroughPlugins(Request lead, Write.Rest rest) {
    this.lead = lead;
    this.rest = rest;
  }

  /** Returns what the plugins answer. */
  int through(Executor plugins) throws SQLException {
    int answer = lead.send(plugins, lead.statement(), lead.parameter());
    if (!arrived) {
      InvalidGuardException unseen =
          lead.plan()
              .refusal(
                  "Another plugin answered in the place of the database, so the call was not protected, and it is unknown"
                      + " whether it was written. Remove the plugin that skips the statement, or the annotation.");
      lead.session().begin();
      Atomic.brokenBy(unseen, lead.session().transaction);
      throw unseen;
    }
    return answer;
  }

  /** A plugin may pass on a copy of the statement, and may add to the copy's id. */
  boolean isOf(MappedStatement statement, @Nullable Object parameter) {
    MappedStatement own = lead.statement();
    if (statement.getSqlCommandType() != own.getSqlCommandType()) {
      return false;
    }
    return statement.getId().equals(own.getId())
        || (parameter == lead.parameter()
            && statement.getId().startsWith(own.getId())
            && !statement.getConfiguration().hasStatement(statement.getId(), false));
  }

  int arrive(
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      @Nullable List<Object> returned)
      throws SQLException {
    if (done) {
      InvalidGuardException twice =
          lead.plan()
              .refusal(
                  "Another plugin sent the statement a second time, and one key or version cannot cover both. Only the first was"
                      + " written. Call the method once for each statement.");
      Atomic.brokenBy(twice, lead.session().transaction);
      throw twice;
    }
    arrived = true;
    int result =
        rest.run(new Request(lead.session(), lead.plan(), statement, parameter, given, returned));
    done = true;
    return result;
  }
}
