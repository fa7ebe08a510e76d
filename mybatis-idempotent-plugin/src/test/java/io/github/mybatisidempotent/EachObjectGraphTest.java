package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Elements that lead to many objects are written as a loop would write them. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class EachObjectGraphTest extends Contract {
  public static class Link {
    public String secret = "s";
    public Link next;
    public Object held;

    Link last() {
      Link last = this;
      while (last.next != null) {
        last = last.next;
      }
      return last;
    }
  }

  public static class Basket {
    public final int number = 3;
    public final List<Line> lines = new ArrayList<>();
  }

  public static class Line {
    public long id;
    public Link link;
    public Basket basket;
    public final List<Link> children = new ArrayList<>();

    public String getFarSecret() {
      return link.last().secret;
    }

    public long getFarId() {
      Object held = link == null ? null : link.last().held;
      if (held instanceof Object[] array) {
        held = array[0];
      } else if (held instanceof Optional<?> optional) {
        held = optional.orElseThrow();
      } else if (held instanceof Map<?, ?> map) {
        held = map.get(1);
      } else if (held instanceof List<?> list) {
        held = list.get(list.size() - 1);
      }
      return held == null ? -1 : ((Line) held).id;
    }

    public long getPreviousId() {
      int index = basket.lines.indexOf(this);
      return index == 0 ? -1 : basket.lines.get(index - 1).id;
    }
  }

  interface Lines {
    @Insert("INSERT INTO orders (amount) VALUES (#{farId})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int far(@Each List<Line> lines);

    @Insert("INSERT INTO orders (amount) VALUES (#{previousId})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int previous(@Each List<Line> lines);

    @Insert("INSERT INTO orders (amount) VALUES (#{basket.lines[0].id})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int first(@Each List<Line> lines);

    @Insert(
        "<script>INSERT INTO orders (amount) VALUES (<if test='basket != null'>#{basket.number} + </if>0)</script>")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int ordinary(@Each List<Line> lines);

    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{farSecret}, 0)")
    int secrets(@Each Iterable<Line> lines);
  }

  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  static class Encrypts implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      Link last = ((Line) invocation.getArgs()[1]).link.last();
      last.secret = "(" + last.secret + ")";
      return invocation.proceed();
    }
  }

  private static Line line(int links, Object held) {
    Line line = new Line();
    for (int i = 0; i < links; i++) {
      Link link = new Link();
      link.next = line.link;
      link.held = i == 0 ? held : null;
      line.link = link;
    }
    return line;
  }

  private static List<Line> basket(int size) {
    Basket basket = new Basket();
    for (int i = 0; i < size; i++) {
      Line line = new Line();
      line.basket = basket;
      basket.lines.add(line);
    }
    return basket.lines;
  }

  private long amountOf(Line line) {
    return db.number("SELECT amount FROM orders WHERE id = ?", line.id);
  }

  private List<Object> secrets() {
    return db.rows("SELECT request_id FROM orders ORDER BY id").stream()
        .map(row -> row.get(0))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 40, 70_000})
  void earlierElementIsFoundAtAnyDistanceAndInAnyContainer(int links) {
    List<Function<Line, Object>> containers =
        List.of(
            line -> line,
            line -> new Object[] {line},
            Optional::of,
            line -> Map.of(1, line),
            line ->
                Stream.concat(Stream.generate(Line::new).limit(1100), Stream.of(line)).toList());
    for (Function<Line, Object> container : containers) {
      Line earlier = new Line();
      Line later = line(links, container.apply(earlier));

      write(Lines.class, m -> m.far(List.of(earlier, later)));

      assertThat(amountOf(later)).isEqualTo(earlier.id).isPositive();
    }
  }

  @Test
  void siblingIsFoundThroughTheParent() {
    List<Line> byGetter = basket(3);
    List<Line> byIndex = basket(3);

    write(Lines.class, m -> m.previous(byGetter) + m.first(byIndex));

    assertThat(amountOf(byGetter.get(2))).isEqualTo(byGetter.get(1).id);
    assertThat(amountOf(byIndex.get(2))).isEqualTo(byIndex.get(0).id);
  }

  @Test
  void sharedParentAndLongListsOfChildrenCostNoStatement() {
    List<Line> lines = basket(100);
    for (Line line : lines) {
      Stream.generate(() -> line(1, line).link).limit(1500).forEach(line.children::add);
    }

    assertThat(write(Lines.class, m -> m.ordinary(lines))).isEqualTo(100);

    assertThat(spy.seen).anyMatch(sql -> sql.chars().filter(c -> c == '?').count() == 100);
  }

  @Test
  void retryUndoesAPluginsChangeFarFromTheElement() {
    factory = factory(new Configuration(), new Encrypts(), new IdempotentInterceptor());
    spy.failNext("commit", setup.deadlock());

    write(Lines.class, m -> m.secrets(List.of(line(40, null), line(40, null))));

    assertThat(secrets()).containsExactly("(s)", "(s)");
  }

  @Test
  void retryIsRefusedIfAChangeMayBeOutOfSight() {
    factory = factory(new Configuration(), new Encrypts(), new IdempotentInterceptor());
    spy.failNext("commit", setup.deadlock());

    assertRefused(
        () -> write(Lines.class, m -> m.secrets(List.of(line(1, null), line(70_000, null)))),
        "Lines.secrets",
        "too many objects");
    assertThat(secrets()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {40, 70_000})
  void iteratorThatFillsADistantObjectAgainIsRefused(int links) {
    Link shared = line(links, null).link;
    Iterable<Line> reusing =
        () ->
            Stream.of("a", "b")
                .map(
                    secret -> {
                      shared.last().secret = secret;
                      Line line = new Line();
                      line.link = shared;
                      return line;
                    })
                .iterator();

    assertRefused(() -> write(Lines.class, m -> m.secrets(reusing)), "iterator reuses one");
    assertThat(secrets()).isEmpty();
  }

  @Test
  void viewOfAListMayLeadToAnyNumberOfObjects() {
    List<Line> view =
        Collections.unmodifiableList(Arrays.asList(line(70_000, null), line(1, null)));

    assertThat(write(Lines.class, m -> m.secrets(view))).isEqualTo(2);
  }
}
