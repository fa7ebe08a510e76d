package io.github.mybatisidempotent.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.spring.Idempotent;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.UUID;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.autoproxy.DefaultAdvisorAutoProxyCreator;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.ui.ModelMap;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.context.request.WebRequestInterceptor;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Handlers behind the application's own aspects and interceptors, and behind two proxies. */
class HandlerAdviceTest extends WebApp {
  static class Card {
    public String id = UUID.randomUUID().toString();
    public String number = "secret";
  }

  @RestController
  static class Cards {
    private final OrderMapper orders;

    Cards(OrderMapper orders) {
      this.orders = orders;
    }

    @PostMapping("/card/{aspect}")
    @Idempotent(scope = "card", publicKeys = true)
    public Card card(@PathVariable("aspect") String aspect) {
      return issue();
    }

    @PostMapping("/owned")
    @Transactional
    @Idempotent(scope = "owned", owner = "#p0")
    public Card owned(@RequestHeader("User") String user) {
      return issue();
    }

    @PostMapping("/signed")
    @Idempotent(scope = "signed", publicKeys = true)
    public String signed(@RequestAttribute("body") String body) {
      issue();
      return body;
    }

    private Card issue() {
      orders.createUnguarded("a");
      return new Card();
    }
  }

  static class Aspects {
    /** As in an application that uses Shiro's annotations. */
    @Bean
    static DefaultAdvisorAutoProxyCreator secondCreator() {
      DefaultAdvisorAutoProxyCreator creator = new DefaultAdvisorAutoProxyCreator();
      creator.setProxyTargetClass(true);
      return creator;
    }

    @Bean
    static Advisor masks() {
      MethodInterceptor advice =
          call -> {
            Object result = call.proceed();
            Object wish = call.getArguments()[0];
            if (result != null && wish.equals("denies")) {
              throw new ResponseStatusException(HttpStatus.FORBIDDEN);
            }
            if (result instanceof Card card && !wish.equals("logs")) {
              Card masked = wish.equals("copies") ? new Card() : card;
              masked.number = "***";
              return masked;
            }
            return result;
          };
      NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor(advice);
      advisor.setMappedName("card");
      return advisor;
    }
  }

  /** Reads the body, as a check of its signature does. */
  static class Signatures implements WebMvcConfigurer, WebRequestInterceptor {
    @Override
    public void addInterceptors(InterceptorRegistry registry) {
      registry.addWebRequestInterceptor(this).addPathPatterns("/signed");
    }

    @Override
    public void preHandle(WebRequest web) throws IOException {
      byte[] body = ((ServletWebRequest) web).getRequest().getInputStream().readAllBytes();
      web.setAttribute("body", new String(body, UTF_8), RequestAttributes.SCOPE_REQUEST);
    }

    @Override
    public void postHandle(WebRequest request, ModelMap model) {}

    @Override
    public void afterCompletion(WebRequest request, Exception failure) {}
  }

  @Override
  Class<?>[] beans() {
    return new Class<?>[] {Cards.class, Aspects.class, Signatures.class};
  }

  @Test
  void twoProxiesAndAnAspectThatOnlyLooksChangeNothing() {
    for (String path : List.of("/card/logs", "/owned")) {
      HttpResponse<String> first = post(path, "", KEY, "k", "User", "ann");

      assertThat(first.statusCode()).isEqualTo(200);
      assertThat(post(path, "", KEY, "k", "User", "ann").body()).isEqualTo(first.body());
    }
    assertThat(rows("orders")).isEqualTo(2);
  }

  @Test
  void whatAnAspectMasksReachesNeitherTheFirstCallerNorAResend() {
    for (String aspect : List.of("changes", "copies")) {
      assertProblem(post("/card/" + aspect, "", KEY, aspect), 500);
      assertProblem(post("/card/" + aspect, "", KEY, aspect), 409);
    }
    assertThat(rows("orders")).isEqualTo(2);
  }

  @Test
  void aResultThatAnAspectDeniesIsNotGivenToAResend() {
    assertThat(post("/card/denies", "", KEY, "k").statusCode()).isEqualTo(403);
    assertProblem(post("/card/denies", "", KEY, "k"), 409);
  }

  @Test
  void aBodyThatCannotBeComparedIsRefused() {
    assertProblem(post("/signed", "{\"amount\": 1}", KEY, "k"), 500);
    assertThat(rows("orders")).isZero();
  }

  @Test
  void anonymousUsersAreNotOneOwner() {
    assertProblem(post("/owned", "", KEY, "k", "User", "anonymousUser"), 500);
    assertThat(rows("orders")).isZero();
  }
}
