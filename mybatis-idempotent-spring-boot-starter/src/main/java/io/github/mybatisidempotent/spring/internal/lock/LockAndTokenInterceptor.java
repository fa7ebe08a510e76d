package io.github.mybatisidempotent.spring.internal.lock;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.spring.internal.advice.AsyncResults;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionHolder;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Takes the lock and then spends the token, outside the method's retries and transaction. */
final class LockAndTokenInterceptor implements MethodInterceptor {
  private static final String CALL = Call.class.getName();

  /** What the outer half hands to the inner one. */
  private static final class Call {
    final LockAndTokenRules method;
    @Nullable HeldLock lock;
    @Nullable SpentToken token;
    boolean inTransaction;

    Call(LockAndTokenRules method) {
      this.method = method;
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
    Call call = new Call(methods.of(invocation));
    ((ProxyMethodInvocation) invocation).setUserAttribute(CALL, call);
    LockAndTokenRules.Lock rule = call.method.lock();
    if (rule == null) {
      return withToken(invocation, call);
    }
    HeldLock lock = locks.enter(call.method.name(), rule, rule.key(invocation.getArguments()));
    try {
      call.lock = lock;
      lock.keepForTransaction();
      forgetEarlierReads();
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
    call.inTransaction = HeldLock.inTransaction();
    if (call.lock != null) {
      call.lock.startWork(call.method.name());
    }
    if (call.token != null) {
      call.token.startWork();
    }
    Object result;
    try {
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

  /** MyBatis would answer a repeated query with what the caller read before it had the lock. */
  private static void forgetEarlierReads() {
    for (Object resource : TransactionSynchronizationManager.getResourceMap().values()) {
      if (resource instanceof SqlSessionHolder session) {
        session.getSqlSession().clearCache();
      }
    }
  }
}
