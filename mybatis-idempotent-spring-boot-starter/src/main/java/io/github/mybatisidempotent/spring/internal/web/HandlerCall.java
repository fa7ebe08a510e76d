package io.github.mybatisidempotent.spring.internal.web;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Access;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.internal.json.Json;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/**
 * One request to an {@code @Idempotent} handler. The answer is rendered inside the transaction, and
 * sent once all advice has returned.
 */
public final class HandlerCall {
  private static final String ATTRIBUTE = HandlerCall.class.getName();

  /** Takes Spring MVC past its own rendering, which has already been done. */
  private static final class Answered extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Answered() {
      super(null, null, false, false);
    }
  }

  private final HandlerMethod handler;
  private final RequestMappingHandlerAdapter adapter;
  private final Object request;
  private final SwitchedResponse response;
  private final @Nullable RequestFingerprint fingerprint;
  private final Supplier<Json> json;

  /** What the latest proxy that the call has entered stands for. Null before the first. */
  private @Nullable Object target;

  private boolean hasAspects;
  private @Nullable ResultSnapshot snapshot;
  private Runnable dropAnswer = () -> {};
  private @Nullable Recording recording;
  private @Nullable Object returned;
  private @Nullable Answer answer;

  HandlerCall(
      HandlerMethod handler,
      RequestMappingHandlerAdapter adapter,
      Object request,
      Object response,
      Supplier<Json> json) {
    this.handler = handler;
    this.adapter = adapter;
    this.json = json;
    this.response = new SwitchedResponse(response);
    this.fingerprint =
        requireNonNull(handler.getMethodAnnotation(Idempotent.class)).fingerprint().length > 0
            ? null
            : new RequestFingerprint(
                request, Servlets.create(ServletWebRequest.class, request, response), json);
    this.request = fingerprint == null ? request : fingerprint.request();
  }

  /** Throws unless Spring MVC is calling an {@code @Idempotent} handler on this thread. */
  public static HandlerCall current(String name) {
    RequestAttributes attributes = RequestContextHolder.getRequestAttributes();
    if (attributes != null
        && attributes.getAttribute(ATTRIBUTE, RequestAttributes.SCOPE_REQUEST)
            instanceof HandlerCall call) {
      return call;
    }
    throw calledDirectly(name);
  }

  /** Runs all of the handler's advice. Returns only if that has answered in the handler's place. */
  @SuppressWarnings("ReferenceEquality")
  public @Nullable Object around(String name, MethodInvocation advice) throws Throwable {
    Object proxy = ((ProxyMethodInvocation) advice).getProxy();
    hasAspects |= ResultSnapshot.isNeededBehind(proxy);
    if (proxy == target) { // A second auto-proxy creator has put a proxy around this one.
      target = advice.getThis();
      return advice.proceed();
    }
    if (target != null
        || !handler.getBeanType().isInstance(advice.getThis())
        || !advice.getMethod().getName().equals(handler.getMethod().getName())) {
      throw calledDirectly(name);
    }
    target = advice.getThis();
    Object result;
    try {
      result = advice.proceed();
    } catch (IdempotencyException | DataAccessException | TransactionException notADenial) {
      throw notADenial;
    } catch (Throwable e) {
      if (hasAspects && answer != null) {
        withholdAnswer(e);
      }
      throw e;
    }
    if (answer == null) {
      return result;
    }
    if (result != returned || (snapshot != null && snapshot.hasChanged())) {
      InvalidGuardException refusal =
          new InvalidGuardException(
              name
                  + ": An aspect replaced or changed its result, after the answer had been stored with the work."
                  + " Change answers in a ResponseBodyAdvice, or move @Idempotent to a service method.");
      withholdAnswer(refusal);
      throw refusal;
    }
    throw new Answered();
  }

  /** An aspect may have masked or denied the result, and for a resend it would see only null. */
  private void withholdAnswer(Throwable reason) {
    try {
      dropAnswer.run();
    } catch (RuntimeException e) {
      reason.addSuppressed(e);
    }
  }

  public String key(String name) {
    return KeyHeader.read(name, Servlets.request(request));
  }

  /** For a handler that names no fingerprint. */
  public List<@Nullable Object> fingerprint() {
    return requireNonNull(fingerprint).values();
  }

  /** Runs one attempt of the handler, and renders what it returns. */
  public Answer record(String name, Transactor.Body<?, Throwable> work, boolean takesResponse)
      throws Throwable {
    answer = null;
    if (fingerprint != null) {
      fingerprint.rewind();
    }
    Recording attempt = new Recording(name, response.real);
    recording = attempt;
    response.switchTo(attempt);
    try {
      returned = work.run();
      ServletWebRequest web = Servlets.create(ServletWebRequest.class, request, response.proxy);
      if (!new Rendering(handler, adapter, returned).writeTo(web, takesResponse)
          || Servlets.request(request).isAsyncStarted()) {
        throw new InvalidGuardException(
            name
                + " left its answer to a view or to another thread, so it cannot be stored. The work is undone."
                + " Return a body or a ResponseEntity.");
      }
      return attempt.answer();
    } finally {
      response.switchTo(null);
    }
  }

  /**
   * Returns what the advice outside is to see: the handler's value, or null for a resend.
   *
   * @param drop removes the stored answer, and leaves its key
   */
  public @Nullable Object answerWith(Answer stored, boolean replayed, Runnable drop) {
    answer = stored;
    if (replayed) {
      recording = null;
      returned = null;
    }
    snapshot = hasAspects ? new ResultSnapshot(returned, json) : null;
    dropAnswer = replayed ? () -> {} : drop;
    return returned;
  }

  /** Returns what the adapter does. */
  @Nullable Object handle() throws Throwable {
    RequestAttributes outer = RequestContextHolder.currentRequestAttributes();
    // Handlers also reach the response through the holder, as an injected one does.
    ServletRequestAttributes inner =
        Servlets.create(ServletRequestAttributes.class, request, response.proxy);
    outer.registerDestructionCallback(
        ATTRIBUTE, inner::requestCompleted, RequestAttributes.SCOPE_REQUEST);
    Servlets.Request attributes = Servlets.request(request);
    Object enclosing = attributes.getAttribute(ATTRIBUTE);
    attributes.setAttribute(ATTRIBUTE, this);
    RequestContextHolder.setRequestAttributes(inner);
    try {
      return Access.invoke(Servlets.HANDLE, adapter, request, response.proxy, handler);
    } catch (UndeclaredThrowableException e) {
      // The proxy wraps the checked exceptions of rendering, such as the one for a 406.
      throw e.getUndeclaredThrowable();
    } catch (Answered e) {
      if (recording == null) {
        response.real.setHeader("Idempotent-Replayed", "true");
      } else {
        response.sendCookies(recording);
      }
      requireNonNull(answer).sendTo(response.real);
      return null;
    } finally {
      RequestContextHolder.setRequestAttributes(outer);
      attributes.setAttribute(ATTRIBUTE, enclosing);
    }
  }

  private static InvalidGuardException calledDirectly(String name) {
    return new InvalidGuardException(
        name
            + " is an HTTP handler, and Spring MVC did not call it for a request, so it has no answer to store."
            + " Send a request, or put @Idempotent on a service method that both callers use.");
  }
}
