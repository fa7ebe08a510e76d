package io.github.mybatisidempotent.spring.internal.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

class ArgumentExpressionTest {
  public record Order(long id, List<Order> lines, Map<String, String> tags) {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          "#{order.id}" | is not SpEL
          " " | is not SpEL
          order.id | bare name order
          "#order.di" | no public property
          "#order.id.x" | no public property
          "#order" | no stable text
          "#p1" | no parameter
          "'a' + #root.args[0]" | no parameter
          "#order.tags.get(#x)" | no parameter
          @nobody.id() | no such bean
          T(Nothing).id() | is not found
          id() | on nothing
          "{#p0.id, 1}" | no stable text
          """)
  void badExpressionIsRefusedWithoutACall(String text, String message) {
    assertThatThrownBy(() -> expression(text))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          "#order.id" | 7
          " #p0.id() " | 7
          "#a0?.id" | 7
          "#order.tags['shop']" | north
          "#order.tags[shop].toUpperCase()" | NORTH
          "#order.lines.?[id > 1 and #this.id < 9][0].id" | 8
          "T(java.lang.Math).min(#order.id, 3L)" | 3
          "@tenant + ':' + #order.id" | acme%3a7
          'all' | all
          "#order.tags['x'] != null ? 'a' + #order.tags['x'] : 'b' + #order.id" | b7
          "#order.tags['shop'] ?: 'a' + #order.tags['x']" | north
          "'a' + (#order.tags['x'] ?: 'none')" | anone
          """)
  void expressionGivesItsText(String text, String expected) {
    Order order = new Order(7, List.of(new Order(8, null, null)), Map.of("shop", "north"));
    assertThat(expression(text).part(new Object[] {order})).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#order?.id + 'a'",
        "('a' + 1 + #order?.id).toUpperCase()",
        "true ? 'a' + #order : 'b'",
        "null ?: 'a' + #order"
      })
  void nullJoinedToTextIsRefused(String text) {
    assertThatThrownBy(() -> expression(text).part(new Object[1]))
        .hasMessageContaining("joins a value that is null");
  }

  @Test
  void nullOnThePathIsRefused() {
    assertThatThrownBy(() -> expression("#order.id").part(new Object[1]))
        .isInstanceOf(InvalidGuardException.class);
  }

  interface Shop {
    void pay(Order order);
  }

  private static ArgumentExpression expression(String text) {
    return new ArgumentExpression(
        "Shop.pay: the key",
        text,
        Shop.class.getMethods()[0],
        new StaticListableBeanFactory(Map.of("tenant", "acme")));
  }
}
