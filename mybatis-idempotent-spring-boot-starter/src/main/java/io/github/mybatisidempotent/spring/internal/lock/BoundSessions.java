package io.github.mybatisidempotent.spring.internal.lock;

import java.util.List;
import java.util.function.Consumer;
import org.apache.ibatis.session.SqlSession;
import org.mybatis.spring.SqlSessionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The MyBatis sessions that Spring has bound to this thread. */
final class BoundSessions {
  private BoundSessions() {}

  static void forEach(Consumer<SqlSession> action) {
    // A copy, because a session may bind its connection meanwhile.
    for (Object resource :
        List.copyOf(TransactionSynchronizationManager.getResourceMap().values())) {
      if (resource instanceof SqlSessionHolder session) {
        action.accept(session.getSqlSession());
      }
    }
  }
}
