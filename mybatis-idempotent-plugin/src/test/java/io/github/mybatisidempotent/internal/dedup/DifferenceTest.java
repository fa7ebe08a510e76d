package io.github.mybatisidempotent.internal.dedup;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class DifferenceTest {
  static class Plain {
    Object value;
    transient int cached;

    Plain(Object value) {
      this.value = value;
    }
  }

  static final class Special extends Plain {
    Special(Object value) {
      super(value);
    }
  }

  record ById(long id, String number) {
    @Override
    public boolean equals(Object other) {
      return other instanceof ById that && id == that.id;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(id);
    }
  }

  static final class Page extends ArrayList<String> {
    private static final long serialVersionUID = 1L;
    long total;
  }

  @Test
  void objectsWithNoEqualsAreComparedByTheirFields() {
    Plain cached = new Plain(new int[] {1});
    cached.cached = 5;

    assertThat(Difference.between(cached, new Plain(new int[] {1}))).isNull();
    assertThat(Difference.between(List.of(cached), List.of(new Plain(new int[] {2}))))
        .isEqualTo("result[0].value comes back with another value");
  }

  @Test
  void anEqualsThatLooksAtTheIdAloneHidesNothing() {
    assertThat(Difference.between(Set.of(new ById(1, "n")), Set.of(new ById(1, null))))
        .isEqualTo("result[*].number comes back as null");
  }

  @Test
  void anotherClassIsADifference() {
    assertThat(Difference.between(new Special(1), new Plain(1))).contains("Special", "Plain");
    assertThat(Difference.between(Map.of("id", 5L), Map.of("id", 5)))
        .isEqualTo("result[*].value is a java.lang.Long, and comes back as a java.lang.Integer");
    assertThat(Difference.between(Set.of(1), List.of(1))).isNotNull();
    assertThat(Difference.between(new Page(), new ArrayList<>())).contains("Page");
    assertThat(Difference.between(new BigDecimal("1.0"), new BigDecimal("1"))).isNotNull();
  }

  @Test
  void collectionsMayComeBackAsOthersOfTheirKind() {
    assertThat(
            Difference.between(
                Optional.of(Map.of(new Plain(1), Set.of(new Plain(2), new Plain(3)))),
                Optional.of(
                    new HashMap<>(
                        Map.of(new Plain(1), new HashSet<>(List.of(new Plain(3), new Plain(2))))))))
        .isNull();
    assertThat(
            Difference.between(
                new HashSet<>(List.of(new Plain(2), new Plain(2))),
                Set.of(new Plain(2), new Plain(3))))
        .isNotNull();
    assertThat(Difference.between(List.of(1, 2), List.of(1))).contains("2 elements");
  }

  @Test
  void aCircleEnds() {
    Plain circle = new Plain(null);
    circle.value = circle;
    Plain copy = new Plain(null);
    copy.value = copy;

    assertThat(Difference.between(circle, copy)).isNull();
    assertThat(Difference.between(circle, new Plain(new Plain(null)))).contains("refers to itself");
  }
}
