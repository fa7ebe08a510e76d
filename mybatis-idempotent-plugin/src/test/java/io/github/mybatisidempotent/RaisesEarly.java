package io.github.mybatisidempotent;

import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.reflection.SystemMetaObject;

/** Raises the version before the SQL runs, as MyBatis-Plus's locker does. */
@Intercepts(
    @Signature(
        type = Executor.class,
        method = "update",
        args = {MappedStatement.class, Object.class}))
final class RaisesEarly implements Interceptor {
  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    MetaObject row = SystemMetaObject.forObject(invocation.getArgs()[1]);
    row.setValue("version", (Long) row.getValue("version") + 1);
    return invocation.proceed();
  }
}
