package io.github.mybatisidempotent.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.internal.dedup.Results;
import io.github.mybatisidempotent.spring.ResultCodecs;
import java.io.IOException;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;

/** The default codec, on whichever Jackson this line of Spring Boot has. */
class JsonResultsTest {
  private static final ResultCodecs JSON = ResultCodecs.json();

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes(@JsonSubTypes.Type(value = Paid.class, name = "paid"))
  interface Listed {}

  /** The name is for Java 8, where this is a class whose constructor has one argument. */
  record Paid(@JsonProperty("cents") long cents) implements Listed {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
  interface ByClass {}

  record Named(Class<?> type, Map<Class<?>, String> types, ByClass value) {}

  record Holder(Class<?> type, Map<Class<?>, String> types) {}

  enum Status {
    OK;

    @Override
    public String toString() {
      return "fine";
    }
  }

  record Values(
      BigDecimal amount,
      OffsetDateTime offset,
      ZonedDateTime zoned,
      LocalDateTime local,
      Duration took,
      Date date,
      java.sql.Date day,
      Status status,
      Optional<String> note,
      Set<DayOfWeek> days,
      Map<Long, Listed> byId) {}

  /** No setters, no equals, and a getter that only computes. */
  static class Bean<T> {
    private T data;
    private String isOpen;
    @JsonIgnore String hidden;

    public String getSummary() {
      return data + isOpen;
    }
  }

  record Before(String id, String dropped) {}

  record After(String id, int gained) {}

  @SuppressWarnings("unchecked")
  private static <T> ResultCodec<T> codec(Type type) {
    return (ResultCodec<T>) JSON.forType(type);
  }

  private static String stored(Type type, Object result) {
    return new String(new Results<>(codec(type), "Test").encode(result), UTF_8);
  }

  private static Object read(Type type, String json) throws IOException {
    return codec(type).decode(json.getBytes(UTF_8));
  }

  /** The text is fixed, so that each version of Jackson reads what the other has stored. */
  @Test
  @SuppressWarnings("JavaUtilDate")
  void commonValuesComeBackExactlyAndAreStoredAlike() {
    Values values =
        new Values(
            new BigDecimal("1.50"),
            OffsetDateTime.parse("2026-01-02T03:04:05.123456789+08:00"),
            ZonedDateTime.parse("2026-01-02T03:04:05+01:00[Europe/Paris]"),
            LocalDateTime.parse("2026-01-02T03:04:05.000001"),
            Duration.ofMillis(1500),
            new Date(5),
            new java.sql.Date(6),
            Status.OK,
            Optional.empty(),
            Set.of(DayOfWeek.MONDAY),
            Map.of(1L, new Paid(2)));

    assertThat(stored(Values.class, values).replace('"', '\''))
        .isEqualTo(
            "{'amount':1.50,'offset':'2026-01-02T03:04:05.123456789+08:00',"
                + "'zoned':'2026-01-02T03:04:05+01:00[Europe/Paris]','local':'2026-01-02T03:04:05.000001',"
                + "'took':'PT1.5S','date':5,'day':6,'status':'OK','note':null,'days':['MONDAY'],"
                + "'byId':{'1':{'@type':'paid','cents':2}}}");
  }

  @Test
  void aGenericBeanIsStoredByItsFieldsAndRefusedIfOneWouldBeLost() {
    Type type = new ParameterizedTypeReference<List<Bean<Long>>>() {}.getType();
    Bean<Long> bean = new Bean<>();
    bean.data = 5L;
    bean.isOpen = "y";
    assertThat(stored(type, List.of(bean))).isEqualTo("[{\"data\":5,\"isOpen\":\"y\"}]");

    bean.hidden = "secret";
    assertThatThrownBy(() -> stored(type, List.of(bean)))
        .hasMessageContaining("result[0].hidden comes back as null")
        .hasMessageNotContaining("secret");
  }

  @Test
  void aClassThatHasGainedOrLostAFieldStillReplays() throws IOException {
    assertThat(read(After.class, stored(Before.class, new Before("a", "b"))))
        .isEqualTo(new After("a", 0));
  }

  @Test
  void anInterfaceNeedsItsSubtypesListed() {
    assertThat(stored(Listed.class, new Paid(1))).contains("paid");
    for (Class<?> type : List.of(Runnable.class, ByClass.class, Stream.class)) {
      assertThatThrownBy(() -> codec(type)).hasMessageContaining("@JsonSubTypes");
    }
  }

  @Test
  void noClassNameIsRead() {
    assertThatThrownBy(() -> read(Holder.class, "{\"type\":\"java.io.File\"}"))
        .hasStackTraceContaining("may not name a class");
    assertThatThrownBy(() -> read(Holder.class, "{\"types\":{\"java.io.File\":\"\"}}"))
        .hasStackTraceContaining("may not name a class");
    assertThatThrownBy(() -> read(Named.class, "{\"value\":{\"@class\":\"java.io.File\"}}"))
        .hasMessageContaining("denied");
  }
}
