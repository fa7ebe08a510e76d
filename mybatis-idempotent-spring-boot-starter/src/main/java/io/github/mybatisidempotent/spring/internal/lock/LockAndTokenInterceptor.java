package io.github.mybatisidempotent.spring.internal.lock;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.spring.internal.advice.AsyncResults;
import io.github.mybatisidempotent.spring.internal.transaction.HeldConnection;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.ibatis.session.SqlSession;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** Takes the lock and then spends the token, outside the method's retries and transaction. */
final class LockAndTokenInterceptor implements MethodInterceptor {
  private static final String CALL = Call.class.getName();

  /** What the outer half hands to the inner one. */
  private static final class Call {
    final LockAndTokenRules method;
    final EndedTransactions ended;
    final List<HeldConnection> inDoubt;
    @Nullable HeldLock lock;
    @Nullable SpentToken token;
    boolean inTransaction;

    Call(LockAndTokenRules method, EndedTransactions ended) {
      this.method = method;
      this.ended = ended;
      this.inDoubt = ended.inDoubt();
    }
  }

  private final LockAndTokenMethods methods;
  private final KeyLocks locks;
  private final Supplier<TokenStore> tokens;

  LockAndTokenInterceptor(
      LockAndTokenMethods methods, KeyLocks locks, Supplier<TokenStore> tokens) {
    this.methods = methods;
    this.locks = locks;
    this.tokens = tokens;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    Call call = new Call(methods.of(invocation), locks.ended);
    ((ProxyMethodInvocation) invocation).setUserAttribute(CALL, call);
    LockAndTokenRules.Lock rule = call.method.lock();
    if (rule == null) {
      return withToken(invocation, call);
    }
    locks.ended.requireAtMostOneOpen(call.method.name());
    HeldLock lock = locks.enter(call.method.name(), rule, rule.key(invocation.getArguments()));
    try {
      call.lock = lock;
      lock.keepForTransaction();
      // MyBatis would answer a repeated query with what the caller read before it had the lock.
      BoundSessions.forEach(SqlSession::clearCache);
      Object result = withToken(invocation, call);
      if (!call.inTransaction) {
        lock.check(false);
      }
      return result;
    } finally {
      locks.exit(lock);
    }
  }

  /** The inner half, which sees the transaction that each attempt really runs in. */
  static @Nullable Object inside(MethodInvocation invocation) throws Throwable {
    Call call = (Call) requireNonNull(((ProxyMethodInvocation) invocation).getUserAttribute(CALL));
    EndedTransactions.Joined joined = call.ended.join(call.method.name(), call.inDoubt);
    call.inTransaction = joined.inTransaction();
    if (call.lock != null) {
      call.lock.startWork(call.method.name(), call.inTransaction, joined.inAnother());
    }
    if (call.token != null) {
      call.token.startWork(call.inTransaction);
    }
    Object result;
    try (joined) {
      result = invocation.proceed();
    } finally {
      if (call.lock != null) {
        call.lock.endWork();
      }
      if (call.token != null) {
        call.token.endWork();
      }
    }
    if (result != null && invocation.getMethod().getReturnType() == Object.class) {
      AsyncResults.refuse(call.method.name(), result.getClass());
    }
    return result;
  }

  private @Nullable Object withToken(MethodInvocation invocation, Call call) throws Throwable {
    LockAndTokenRules.Token rule = call.method.token();
    if (rule == null) {
      return invocation.proceed();
    }
    Object[] arguments = invocation.getArguments();
    String owner = rule.owner() == null ? "" : rule.owner().part(arguments);
    SpentToken token =
        new SpentToken(
            tokens
                .get()
                .spend(call.method.name(), rule.scope(), owner, rule.token().text(arguments)));
    call.token = token;
    boolean returned = false;
    try {
      Object result = invocation.proceed();
      returned = true;
      return result;
    } finally {
      token.endCall(returned);
    }
  }
}
