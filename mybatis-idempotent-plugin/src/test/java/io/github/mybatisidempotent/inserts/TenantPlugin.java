package io.github.mybatisidempotent.inserts;

import java.sql.Connection;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.SystemMetaObject;

/** Adds a tenant to every statement on the tables named {@code tenant_...}, as such plugins do. */
@Intercepts(
    @Signature(
        type = StatementHandler.class,
        method = "prepare",
        args = {Connection.class, Integer.class}))
final class TenantPlugin implements Interceptor {
  int tenant;

  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    BoundSql bound = ((StatementHandler) invocation.getTarget()).getBoundSql();
    String sql =
        bound.getSql().startsWith("INSERT")
            ? bound
                .getSql()
                .replaceFirst("\\) VALUES \\(", ", tenant) VALUES (")
                .replaceFirst("\\?\\)", "?, " + tenant + ")")
            : bound.getSql().replace(" WHERE ", " WHERE tenant = " + tenant + " AND ");
    SystemMetaObject.forObject(bound).setValue("sql", sql);
    return invocation.proceed();
  }
}
