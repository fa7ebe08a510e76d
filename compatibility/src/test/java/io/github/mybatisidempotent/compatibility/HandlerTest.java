package io.github.mybatisidempotent.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.InvalidKeyHeaderException;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.KeyLockLostException;
import io.github.mybatisidempotent.spring.KeyLockedException;
import io.github.mybatisidempotent.spring.RedisUnavailableException;
import java.io.IOException;
import java.net.http.HttpHeaders;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** {@code @Idempotent} on Spring MVC handlers, and problem details, over real HTTP. */
class HandlerTest extends WebApp {
  private static final String REPLAYED = "Idempotent-Replayed";
  private static final String TEA = "{\"item\": \"tea\", \"quantity\": 2}";
  private static final String FORM = "application/x-www-form-urlencoded";

  @RestController
  static class CatchAll {
    @PostMapping("/caught")
    @Idempotent(scope = "s", publicKeys = true)
    public void caught() {}

    @ExceptionHandler(Exception.class)
    public ResponseEntity<String> any() {
      return ResponseEntity.status(418).body("mine");
    }
  }

  @Override
  Class<?>[] beans() {
    return new Class<?>[] {
      Handlers.class,
      Handlers.Hooks.class,
      Handlers.SignIn.class,
      Handlers.Envelope.class,
      Handlers.Aspects.class,
      CatchAll.class
    };
  }

  @ParameterizedTest
  @CsvSource({
    "/entity, 202, orderNo",
    "/status, 201, orderNo",
    "/nothing, 204, ''",
    "/text, 200, 茶",
    "/bytes, 200, -",
    "/number, 200, ''",
    "/view, 200, id",
    "/wrapped, 200, envelope",
    "/failure/404, 404, -",
    "/failure/503, 503, -",
    "/stream, 200, -",
    "/holder, 201, 茶",
    "/redirect, 302, ''"
  })
  void aResendGetsTheFirstStatusHeadersAndBody(String path, int status, String text) {
    HttpResponse<String> first = post(path, "", KEY, "k");
    HttpResponse<String> again = post(path, "", KEY, "\"k\"");

    assertThat(List.of(first.statusCode(), again.statusCode()))
        .as(first.body())
        .containsOnly(status);
    assertThat(again.body()).isEqualTo(first.body()).contains(text).doesNotContain("secret");
    assertThat(lasting(again)).isEqualTo(lasting(first));
    assertThat(header(first, REPLAYED)).isNull();
    assertThat(header(again, REPLAYED)).isEqualTo("true");
    assertThat(header(again, "Set-Cookie")).isNull();
    assertThat(header(again, "Trace")).isNotNull().isNotEqualTo(header(first, "Trace"));
    assertThat(rows("orders")).isOne();
  }

  @Test
  @DisabledIfSystemProperty(
      named = "java.specification.version",
      matches = "1.8",
      disabledReason = "The stub of HttpClient reverses repeated headers")
  void theFirstCallerGetsEveryHeaderAndCookiesAreNotStored() {
    HttpResponse<String> entity = post("/entity", "", KEY, "a");
    HttpResponse<String> holder = post("/holder", "", KEY, "b");

    assertThat(entity.headers().allValues("Mine")).hasSize(2).endsWith("second");
    assertThat(header(entity, "Content-Type")).isEqualTo("application/json");
    assertThat(header(entity, "Set-Cookie")).isEqualTo("a=secret");
    assertThat(header(holder, "Set-Cookie")).isEqualTo("b=secret");
    assertThat(header(holder, "Expires")).isEqualTo("Thu, 01 Jan 1970 00:00:00 GMT");
    assertThat(header(post("/redirect", "", KEY, "c"), "Location")).startsWith("/orders/");
    assertThat(db.rows("SELECT UTF8TOSTRING(result_value) FROM idempotent_key").toString())
        .contains("orderNo")
        .doesNotContain("secret");
  }

  @Test
  void theGuidesEndpointAnswersRacingResendsAlike() {
    Set<String> answers = ConcurrentHashMap.newKeySet();

    Race.run(
        4,
        thread -> {
          HttpResponse<String> response = post("/orders", TEA, KEY, "k", "User", "ada");
          assertThat(response.statusCode()).isEqualTo(201);
          answers.add(header(response, "Location") + response.body());
        });

    assertThat(answers).hasSize(1);
    assertThat(rows("orders")).isOne();
  }

  @Test
  void ownersNeverShareAnAnswer() {
    assertThat(post("/orders", TEA, KEY, "k", "User", "ada").body())
        .isNotEqualTo(post("/orders", TEA, KEY, "k", "User", "bob").body());
    assertProblem(post("/orders", TEA, KEY, "k"), 500);
    assertProblem(post("/orders", TEA, KEY, "k", "User", ""), 500);
    assertThat(rows("orders")).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "\"\"",
        "two words",
        "\"open",
        "a,b",
        "\"a\", \"b\"",
        "a\\b",
        "\"a\\b\"",
        "\"a\"b"
      })
  void aMalformedKeyIsABadRequest(String key) {
    assertProblem(post("/status", "", KEY, key), 400);
    assertThat(rows("orders")).isZero();
  }

  @Test
  void aRequestNeedsOneKeyOfAtMost255Characters() {
    assertProblem(post("/status", ""), 400);
    assertProblem(post("/status", "", KEY, "a", KEY, "a"), 400);
    assertProblem(post("/status", "", KEY, "k".repeat(256)), 400);
    assertProblem(post("/status", "", KEY, '"' + "\\\\".repeat(3000) + '"'), 400);
    for (String key : List.of("k".repeat(255), "\"a, \\\"b\\\"\"", "\"a, \\\"b\\\"\";v=1")) {
      assertThat(post("/status", "", KEY, key).statusCode()).isEqualTo(201);
    }
    assertThat(rows("orders")).isEqualTo(2);
  }

  @Test
  void anotherBodyPathOrParameterIsAReusedKey() {
    post("/failure/400?a=1&b=2", "{\"x\": 0.1, \"y\": [1]}", KEY, "secret");

    assertThat(
            header(post("/failure/400?b=2&a=1", "{\"y\":[1],\"x\":0.1}", KEY, "secret"), REPLAYED))
        .isEqualTo("true");
    assertProblem(post("/failure/401?a=1&b=2", "{\"x\": 0.1, \"y\": [1]}", KEY, "secret"), 422);
    assertProblem(post("/failure/400?a=1&b=3", "{\"x\": 0.1, \"y\": [1]}", KEY, "secret"), 422);
    assertProblem(
        post("/failure/400?a=1&b=2", "{\"x\": 0.100000000000000000001, \"y\": [1]}", KEY, "secret"),
        422);
    assertProblem(post("/failure/400?a=1&b=2", "{\"x\": 0.1, \"y\": [1]} 1", KEY, "secret"), 422);
    post("/orders", TEA, KEY, "k", "User", "ada");
    assertProblem(post("/orders", TEA.replace('2', '3'), KEY, "k", "User", "ada"), 422);
  }

  @Test
  void aHandlerCanStillReadItsBodyAndItsForm() {
    hook(
        web ->
            web.getRequest().getReader().readLine()
                + " "
                + web.getParameter("a")
                + web.getParameter("q"));

    assertThat(post("/hook?q=!", "a=x+y", KEY, "k", "Content-Type", FORM).body())
        .isEqualTo("a=x+y x y!");
    assertProblem(post("/hook?q=!", "a=z", KEY, "k", "Content-Type", FORM), 422);
  }

  @Test
  void uploadsAreComparedByContentWhateverTheirBoundary() {
    HttpResponse<String> first = upload("one", "abc");

    assertThat(upload("two", "abc").body()).startsWith("abc").isEqualTo(first.body());
    assertProblem(upload("one", "abd"), 422);
  }

  @Test
  void aCallbackWithItsOwnKeyNeedsNoHeader() {
    assertThat(post("/paid", "tradeNo=t&amount=5&sign=a", "Content-Type", FORM).body())
        .isEqualTo("success");
    assertThat(post("/paid", "tradeNo=t&amount=5&sign=b", "Content-Type", FORM).body())
        .isEqualTo("success");
    assertProblem(post("/paid", "tradeNo=t&amount=6", "Content-Type", FORM), 422);
    assertThat(rows("orders")).isOne();
  }

  @Test
  @DisabledIfSystemProperty(
      named = "java.specification.version",
      matches = "1.8",
      disabledReason = "The stub of HttpClient hangs on an error with no body")
  void aRequestThatIsNotReadOrNotAnsweredLeavesItsKeyFree() {
    assertThat(post("/orders", "{", KEY, "k", "User", "ada").statusCode()).isEqualTo(400);
    assertThat(post("/orders", TEA, KEY, "k", "User", "ada", "Accept", "image/png").statusCode())
        .isEqualTo(406);
    assertThat(rows("orders")).isZero();

    String first = post("/orders", TEA, KEY, "k", "User", "ada").body();
    assertThat(post("/orders", TEA, KEY, "k", "User", "ada", "Accept", "image/png").body())
        .contains("orderNo")
        .isEqualTo(first);
  }

  @Test
  void aResendThatOutwaitsTheFirstRequestIsAConflict() throws Exception {
    CountDownLatch running = new CountDownLatch(1);
    CountDownLatch finish = new CountDownLatch(1);
    hook(
        web -> {
          running.countDown();
          return "done " + finish.await(1, TimeUnit.MINUTES);
        });
    CompletableFuture<HttpResponse<String>> first =
        CompletableFuture.supplyAsync(() -> post("/hook", "", KEY, "secret"));
    try {
      assertThat(running.await(1, TimeUnit.MINUTES)).isTrue();
      assertProblem(post("/hook", "", KEY, "secret"), 409);
    } finally {
      finish.countDown();
    }
    assertThat(post("/hook", "", KEY, "secret").body())
        .isEqualTo(first.get().body())
        .isEqualTo("done true");
  }

  @Test
  void nothingReachesTheClientIfTheCommitFails() {
    hook(
        web -> {
          web.getResponse().setHeader("Mine", "x");
          web.getResponse().getOutputStream().write("secret".repeat(10_000).getBytes(UTF_8));
          web.getResponse().flushBuffer();
          beforeCommit(
              () -> {
                throw RowCountException.of(0);
              });
          return null;
        });

    HttpResponse<String> response = post("/hook", "", KEY, "k");

    assertProblem(response, 409);
    assertThat(header(response, "Mine")).isNull();
    assertThat(rows("orders") + rows("idempotent_key")).isZero();
  }

  @Test
  void onlyTheLastAttemptOfARetryAnswers() {
    AtomicInteger attempts = new AtomicInteger();
    hook(
        web -> {
          web.getResponse().addIntHeader("Attempt", attempts.incrementAndGet());
          web.getResponse()
              .getOutputStream()
              .write(web.getRequest().getInputStream().readAllBytes());
          if (attempts.get() == 1) {
            accounts.save(stale(1));
          }
          return null;
        });

    HttpResponse<String> response = post("/hook", "body", KEY, "k");

    assertThat(response.headers().allValues("Attempt")).containsExactly("2");
    assertThat(response.body()).isEqualTo("body");
    assertThat(rows("orders")).isOne();
  }

  @Test
  void sendErrorIsReplayed() {
    hook(
        web -> {
          web.getResponse().sendError(402, "Pay");
          return null;
        });

    assertThat(post("/hook", "", KEY, "k").statusCode()).isEqualTo(402);
    assertThat(post("/hook", "", KEY, "k").statusCode()).isEqualTo(402);
    assertThat(rows("orders")).isOne();
  }

  @Test
  void anAnswerThatCannotBeStoredUndoesTheWork() {
    StreamingResponseBody stream = out -> out.write(1);
    Callable<String> later = () -> "later";
    for (Object answer :
        List.of(new ModelAndView("page"), ResponseEntity.ok(stream), later, new byte[2_000_001])) {
      hook(web -> answer);
      assertProblem(post("/hook", "", KEY, "k"), 500);
    }
    assertThat(rows("orders") + rows("idempotent_key")).isZero();
  }

  @Test
  @DisabledIfSystemProperty(
      named = "java.specification.version",
      matches = "1.8",
      disabledReason = "The stub of HttpClient hangs on an error with no body")
  void anAspectMayTurnAResendAwayAndMayNotReplaceTheAnswer() {
    assertProblem(post("/entity", "", KEY, "k", "Aspect", "replace"), 500);
    assertProblem(post("/entity", "", KEY, "k", "Aspect", "replace"), 409);
    assertThat(post("/entity", "", KEY, "k", "Aspect", "deny").statusCode()).isEqualTo(403);
    assertThat(rows("orders")).isOne();
  }

  @Test
  void aHandlerThatIsCalledDirectlyIsRefused() {
    Handlers handlers = context.getBean(Handlers.class);
    hook(web -> handlers.text());

    assertThatThrownBy(handlers::text)
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("did not call it");
    assertProblem(post("/hook", "", KEY, "k"), 500);
    assertThat(rows("orders")).isZero();
  }

  @Test
  void eachOfOurExceptionsIsAProblemDetailAlsoWhenWrapped() {
    Map.ofEntries(
            Map.entry(StaleVersionException.of(1, 2), 409),
            Map.entry(RowCountException.of(0), 409),
            Map.entry(DuplicateRequestException.of("secret", "secret"), 409),
            Map.entry(RequestInProgressException.of("secret", "secret"), 409),
            Map.entry(KeyReusedException.of("secret", "secret"), 422),
            Map.entry(InvalidKeyHeaderException.of(), 400),
            Map.entry(InvalidGuardException.of("secret SQL"), 500),
            Map.entry(KeyLockedException.of("secret", "secret"), 409),
            Map.entry(KeyLockLostException.of(true), 503),
            Map.entry(KeyLockLostException.of(false), 500),
            Map.entry(InvalidTokenException.of("secret", InvalidTokenException.Reason.USED), 409),
            Map.entry(
                InvalidTokenException.of("secret", InvalidTokenException.Reason.MISSING), 400),
            Map.entry(
                InvalidTokenException.of("secret", InvalidTokenException.Reason.EXPIRED), 400),
            Map.entry(RedisUnavailableException.of(), 503))
        .forEach(
            (failure, status) -> {
              hook(
                  web -> {
                    throw failure;
                  });
              assertProblem(post("/plain", ""), status);
              hook(
                  web -> {
                    web.getResponse().getWriter().print("secret");
                    throw new IOException("secret", new CompletionException(failure));
                  });
              assertProblem(post("/plain", "", "Accept", "text/html"), status);
            });
  }

  @Test
  void theApplicationsHandlersComeFirstAndItsExceptionsAreLeftAlone() {
    hook(
        web -> {
          throw new IllegalStateException();
        });

    assertThat(post("/caught", "").statusCode()).isEqualTo(418);
    assertThat(header(post("/plain", ""), "Content-Type")).isEqualTo("application/json");
  }

  private void hook(Handlers.Hook hook) {
    context.getBean(Handlers.Hooks.class).next = hook;
  }

  private HttpResponse<String> upload(String boundary, String content) {
    String body =
        "--"
            + boundary
            + "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\n"
            + content
            + "\r\n--"
            + boundary
            + "--\r\n";
    return post(
        "/upload", body, KEY, "k", "Content-Type", "multipart/form-data; boundary=" + boundary);
  }

  private static Map<String, List<String>> lasting(HttpResponse<?> response) {
    List<String> own = List.of("date", "trace", "set-cookie", REPLAYED);
    return HttpHeaders.of(
            response.headers().map(),
            (name, value) -> own.stream().noneMatch(name::equalsIgnoreCase))
        .map();
  }
}
