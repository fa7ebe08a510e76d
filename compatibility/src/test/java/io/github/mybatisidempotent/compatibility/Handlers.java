package io.github.mybatisidempotent.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonView;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.ui.ModelMap;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.context.request.WebRequestInterceptor;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/**
 * Each writes one row, and answers in a way of its own with something that differs on every run.
 */
@RestController
class Handlers {
  interface Shown {}

  interface Hidden {}

  record Card(@JsonView(Shown.class) String id, @JsonView(Hidden.class) String secret) {}

  record NewOrder(String item, int quantity) {}

  record Placed(String orderNo) {}

  record Customer(String id) {}

  /** What a test has the "hook" handler do. */
  interface Hook {
    Object run(ServletWebRequest web) throws Exception;
  }

  static class Hooks {
    volatile Hook next = web -> "unset";
  }

  /** Stands for the application's authentication. */
  static class SignIn implements WebMvcConfigurer, WebRequestInterceptor {
    @Override
    public void addInterceptors(InterceptorRegistry registry) {
      registry.addWebRequestInterceptor(this);
    }

    @Override
    public void preHandle(WebRequest request) {
      request.setAttribute(
          "customer", new Customer(request.getHeader("User")), RequestAttributes.SCOPE_REQUEST);
      ((ServletWebRequest) request).getResponse().setHeader("Trace", UUID.randomUUID().toString());
    }

    @Override
    public void postHandle(WebRequest request, ModelMap model) {}

    @Override
    public void afterCompletion(WebRequest request, Exception failure) {}
  }

  @RestControllerAdvice
  static class Envelope implements ResponseBodyAdvice<Object> {
    @Override
    public boolean supports(
        MethodParameter result, Class<? extends HttpMessageConverter<?>> converter) {
      return result.getExecutable().getName().equals("wrapped");
    }

    @Override
    public Object beforeBodyWrite(
        Object body,
        MethodParameter result,
        MediaType type,
        Class<? extends HttpMessageConverter<?>> converter,
        ServerHttpRequest request,
        ServerHttpResponse response) {
      return Map.of("envelope", List.of(body, UUID.randomUUID()));
    }
  }

  static class Aspects {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor checksAndReplaces() {
      MethodInterceptor advice =
          call -> {
            ServletRequestAttributes web =
                (ServletRequestAttributes) RequestContextHolder.currentRequestAttributes();
            String wish = String.valueOf(web.getRequest().getHeader("Aspect"));
            if (wish.equals("deny")) {
              return ResponseEntity.status(403).build();
            }
            Object result = call.proceed();
            return wish.equals("replace") ? ResponseEntity.ok("masked") : result;
          };
      NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(advice);
      advisor.setMappedName("entity");
      return advisor;
    }
  }

  private final OrderMapper orders;
  private final Hooks hooks;

  Handlers(OrderMapper orders, Hooks hooks) {
    this.orders = orders;
    this.hooks = hooks;
  }

  @PostMapping("/orders")
  @Idempotent(scope = "place-order", owner = "#customer.id", ttl = 1, ttlUnit = TimeUnit.DAYS)
  public ResponseEntity<Placed> place(
      @RequestAttribute Customer customer, @RequestBody NewOrder order) {
    String orderNo = UUID.randomUUID().toString();
    orders.createUnguarded(orderNo);
    return ResponseEntity.created(URI.create("/orders/" + orderNo)).body(new Placed(orderNo));
  }

  @PostMapping("/paid")
  @Idempotent(scope = "paid", key = "#tradeNo", fingerprint = "#amount", publicKeys = true)
  public String paid(@RequestParam String tradeNo, @RequestParam int amount) {
    orders.createUnguarded(tradeNo);
    return "success";
  }

  @PostMapping("/entity")
  @Idempotent(scope = "s", publicKeys = true)
  public ResponseEntity<Placed> entity() {
    String id = work();
    return ResponseEntity.status(202)
        .header("Mine", id, "second")
        .header("Set-Cookie", "a=secret")
        .body(new Placed(id));
  }

  @PostMapping("/status")
  @ResponseStatus(HttpStatus.CREATED)
  @Idempotent(scope = "s", publicKeys = true)
  public Placed status() {
    return new Placed(work());
  }

  @PostMapping("/nothing")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  @Idempotent(scope = "s", publicKeys = true)
  public void nothing() {
    work();
  }

  @PostMapping(path = "/text", produces = "text/plain;charset=UTF-8")
  @Idempotent(scope = "s", publicKeys = true)
  public String text() {
    return "茶" + work();
  }

  @PostMapping("/bytes")
  @Idempotent(scope = "s", publicKeys = true)
  public byte[] bytes() {
    return work().getBytes(UTF_8);
  }

  @PostMapping("/number")
  @Idempotent(scope = "s", publicKeys = true)
  public int number() {
    return work().hashCode();
  }

  @PostMapping("/view")
  @JsonView(Shown.class)
  @Idempotent(scope = "s", publicKeys = true)
  public Card view() {
    return new Card(work(), "secret");
  }

  @PostMapping("/wrapped")
  @Idempotent(scope = "s", publicKeys = true)
  public Placed wrapped() {
    return new Placed(work());
  }

  @PostMapping("/failure/{status}")
  @Idempotent(scope = "s", publicKeys = true)
  public ResponseEntity<String> failure(@PathVariable int status) {
    return ResponseEntity.status(status).body(work());
  }

  @PostMapping("/stream")
  @Idempotent(scope = "s", publicKeys = true)
  public void stream(OutputStream out) throws IOException {
    out.write(work().getBytes(UTF_8));
    out.flush();
  }

  @PostMapping("/holder")
  @Idempotent(scope = "s", publicKeys = true)
  public void holder() throws IOException {
    var response =
        ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes()).getResponse();
    response.setStatus(201);
    response.setContentType("text/html;charset=UTF-8");
    response.setDateHeader("Expires", 0);
    response.addHeader("set-cookie", "b=secret");
    try (PrintWriter out = response.getWriter()) {
      out.print("茶" + work());
    }
  }

  @PostMapping("/redirect")
  @Idempotent(scope = "s", publicKeys = true)
  public void redirect(ServletWebRequest web) throws IOException {
    web.getResponse().sendRedirect("/orders/" + work());
  }

  @PostMapping("/upload")
  @Idempotent(scope = "s", publicKeys = true)
  public String upload(@RequestParam MultipartFile file) throws IOException {
    return new String(file.getBytes(), UTF_8) + work();
  }

  @PostMapping("/hook")
  @RetryOnStale
  @Transactional
  @Idempotent(scope = "s", publicKeys = true, waitSeconds = 1)
  public Object hook(ServletWebRequest web) throws Exception {
    work();
    return hooks.next.run(web);
  }

  @PostMapping("/plain")
  public Object plain(ServletWebRequest web) throws Exception {
    return hooks.next.run(web);
  }

  private String work() {
    String id = UUID.randomUUID().toString();
    orders.createUnguarded(id);
    return id;
  }
}
