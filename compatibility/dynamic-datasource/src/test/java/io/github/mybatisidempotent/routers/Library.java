package io.github.mybatisidempotent.routers;

import com.baomidou.dynamic.datasource.annotation.DS;
import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder;
import com.baomidou.dynamic.datasource.tx.DsPropagation;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.spring.RetryOnStale;

/** What the shared suite needs of dynamic-datasource, and a bean with its annotations. */
public class Library {
  static String[] properties(String name, TestDatabase db) {
    return new String[] {
      "spring.datasource.dynamic.primary=" + RoutedApp.MYSQL,
      "spring.datasource.dynamic.hikari.min-idle=1",
      "spring.datasource.dynamic.datasource." + name + ".url=" + db.url()
    };
  }

  static void on(String database, Runnable work) {
    DynamicDataSourceContextHolder.push(database);
    try {
      work.run();
    } finally {
      DynamicDataSourceContextHolder.poll();
    }
  }

  @DS(RoutedApp.POSTGRESQL)
  public void onPostgreSql(Runnable work) {
    work.run();
  }

  @DSTransactional
  public void required(Runnable work) {
    work.run();
  }

  @DSTransactional(propagation = DsPropagation.REQUIRES_NEW)
  public void requiresNew(Runnable work) {
    work.run();
  }

  @DSTransactional(propagation = DsPropagation.NESTED)
  public void nested(Runnable work) {
    work.run();
  }

  @DSTransactional(noRollbackFor = IllegalStateException.class)
  public void lenient(Runnable work) {
    work.run();
  }

  @RetryOnStale
  @DSTransactional(propagation = DsPropagation.REQUIRES_NEW)
  public void retriedApart(Runnable work) {
    work.run();
  }

  @RetryOnStale
  @DSTransactional(propagation = DsPropagation.NOT_SUPPORTED)
  public void retriedWithoutTransaction(Runnable work) {
    work.run();
  }

  @RetryOnStale
  @DSTransactional(noRollbackFor = StaleVersionException.class)
  public void retriedAndCommitted(Runnable work) {
    work.run();
  }
}
