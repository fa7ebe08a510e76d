package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.OnDuplicate.THROW;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;

/**
 * Seeded random tables and lists, written once by {@code @Each} and once by a loop of single calls.
 */
class UniqueListEqualsLoopTest extends OnEachDatabase {
  private static final int CASES = Integer.getInteger("upsert.cases", 72);
  private static final String SQL =
      "<script>INSERT INTO ${table} (<if test='id != null'>id, </if>a, b, other, name) VALUES (<if test='id != null'>#{id}, </if>#{a}, #{b}, #{other}, #{name})</script>";

  static final class Item {
    String table;
    Long id;
    Object a;
    Integer b;
    Integer other;
    String name;
  }

  interface Items {
    @UniqueInsert(columns = {"a", "b"})
    @Insert(SQL)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int add(Item item);

    @UniqueInsert(
        columns = {"a", "b"},
        onDuplicate = SKIP)
    @Insert(SQL)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int offer(Item item);

    @UniqueInsert(
        columns = {"a", "b"},
        onDuplicate = UPDATE)
    @Insert(SQL)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int put(Item item);

    @UniqueInsert(columns = {"a", "b"})
    @Insert(SQL)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int addAll(@Each List<Item> items);

    @UniqueInsert(
        columns = {"a", "b"},
        onDuplicate = SKIP)
    @Insert(SQL)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int offerAll(@Each List<Item> items);

    @UniqueInsert(
        columns = {"a", "b"},
        onDuplicate = UPDATE)
    @Insert(SQL)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int putAll(@Each List<Item> items);
  }

  enum Key {
    TEXT,
    INTEGER,
    ROUNDED,
    TIME
  }

  private record Case(int seed, Key key, OnDuplicate mode) {}

  private final Set<String> outcomes = new HashSet<>();

  @Test
  void listDoesWhatALoopDoes() {
    compare(CASES);
  }

  @Test
  void soItDoesWithAffectedRowsAndIdsInSteps() {
    assumeThat(vendor.isMySqlFamily()).isTrue();
    TestDatabase usual = db;
    try (TestDatabase other =
        TestDatabase.create(
            vendor,
            "useAffectedRows=true&useServerPrepStmts=true&sessionVariables=auto_increment_increment=3")) {
      db = other;
      db.runScript(vendor.schemaResource());
      compare(CASES / 2);
    } finally {
      db = usual;
    }
  }

  private void compare(int cases) {
    Mappers mappers = new Mappers(db, Items.class);
    outcomes.clear();
    int folded = 0;
    for (int k = 0; k < Key.values().length; k++) {
      Key key = Key.values()[k];
      String table = "item_" + k;
      create(
          table,
          "id "
              + vendor.identity()
              + ", a "
              + type(key)
              + ", b INT NOT NULL, other INT UNIQUE, name VARCHAR(8) NOT NULL, UNIQUE (a, b)");
      for (int seed = k; seed < cases; seed += Key.values().length) {
        Case drawn = new Case(seed, key, List.of(THROW, SKIP, UPDATE).get(seed % 3));
        List<Object> expected = run(mappers, table, drawn, false);
        List<String> sent =
            mappers.sentBy(
                () ->
                    assertThat(run(mappers, table, drawn, true))
                        .as("%s", drawn)
                        .isEqualTo(expected));
        folded += sent.stream().anyMatch(sql -> sql.contains("?),(")) ? 1 : 0;
      }
    }
    assertThat(outcomes).contains("count", "duplicates", "error");
    assertThat(folded).isGreaterThanOrEqualTo(vendor == Vendor.H2 ? 0 : cases / 2);
  }

  private String type(Key key) {
    return switch (key) {
      case INTEGER -> "BIGINT";
      case ROUNDED -> "DECIMAL(8,1)";
      case TIME -> vendor.isMySqlFamily() ? "DATETIME" : "TIMESTAMP(0)";
      case TEXT ->
          switch (vendor) {
            case H2 -> "VARCHAR_IGNORECASE(12)";
            case POSTGRESQL -> "CHAR(12)";
            default -> "VARCHAR(12)";
          };
    };
  }

  /**
   * What the caller and the table show afterwards. Generated ids differ, so each stands for its
   * row.
   */
  private List<Object> run(Mappers mappers, String table, Case drawn, boolean each) {
    Random random = new Random(drawn.seed * 7919L);
    db.execute("DELETE FROM " + table);
    int keys = List.of(6, 40, 4000).get(random.nextInt(3));
    int faults = random.nextInt(3) == 0 ? 15 : Integer.MAX_VALUE;
    int givenIds = List.of(0, 0, 0, 100, 30).get(random.nextInt(5));
    boolean inexact = random.nextBoolean();
    boolean ownTransaction = random.nextBoolean();
    List<Item> stored = items(random, table, drawn.key, keys, false, Integer.MAX_VALUE, 0, 1000);
    mappers.commit(Items.class, m -> stored.forEach(m::offer));
    List<Item> items = items(random, table, drawn.key, keys, inexact, faults, givenIds, 2000);
    List<Long> given = items.stream().map(item -> item.id).toList();
    if (givenIds > 0 && vendor.isMySqlFamily()) {
      // The counter follows the given ids, and would run into the next of them.
      db.execute(
          "INSERT INTO "
              + table
              + " (id, b, name) VALUES (900000000 + "
              + (2 * drawn.seed + (each ? 1 : 0)) * 1000
              + ", -1, 'far')");
    }

    Object outcome;
    try (SqlSession session = mappers.factory.openSession(each && ownTransaction)) {
      Items mapper = session.getMapper(Items.class);
      try {
        outcome = each ? all(mapper, drawn.mode, items) : loop(mapper, drawn.mode, items);
      } catch (DuplicateRequestException e) {
        outcome = e.duplicates().stream().map(Duplicate::index).toList();
      } catch (InvalidGuardException e) {
        outcome = "refused";
      } catch (PersistenceException e) {
        outcome = Mappers.sqlState(e);
      }
      // The list has undone itself, so its caller can commit whatever happened.
      if (each || outcome instanceof Integer) {
        session.commit(true);
      } else {
        session.rollback(true);
        IntStream.range(0, items.size()).forEach(i -> items.get(i).id = given.get(i));
      }
    }
    outcomes.add(
        outcome instanceof Integer ? "count" : outcome instanceof List ? "duplicates" : "error");

    Map<Long, Object> rows = new LinkedHashMap<>();
    for (List<Object> row :
        db.rows("SELECT id, a, b, other, name FROM " + table + " ORDER BY b, a")) {
      rows.put(
          ((Number) row.get(0)).longValue(),
          List.of(row.subList(1, 5), given.contains(((Number) row.get(0)).longValue())));
    }
    return List.of(
        outcome,
        List.copyOf(rows.values()),
        items.stream().map(item -> rows.getOrDefault(item.id, item.id)).toList());
  }

  private static int all(Items mapper, OnDuplicate mode, List<Item> items) {
    return mode == THROW
        ? mapper.addAll(items)
        : mode == SKIP ? mapper.offerAll(items) : mapper.putAll(items);
  }

  private static Object loop(Items mapper, OnDuplicate mode, List<Item> items) {
    List<Integer> duplicates = new ArrayList<>();
    int count = 0;
    for (int i = 0; i < items.size(); i++) {
      Item item = items.get(i);
      try {
        count +=
            mode == THROW ? mapper.add(item) : mode == SKIP ? mapper.offer(item) : mapper.put(item);
      } catch (DuplicateRequestException e) {
        duplicates.add(i);
      }
    }
    return duplicates.isEmpty() ? count : duplicates;
  }

  private static List<Item> items(
      Random random,
      String table,
      Key key,
      int keys,
      boolean inexact,
      int faults,
      int givenIds,
      int others) {
    List<Item> items = new ArrayList<>();
    for (int i = 0, size = 4 + random.nextInt(20); i < size; i++) {
      int n = random.nextInt(keys);
      boolean variant = inexact && random.nextInt(4) == 0;
      Item item = new Item();
      item.table = table;
      item.a =
          switch (key) {
            case TEXT -> !variant ? "k" + n : random.nextBoolean() ? "K" + n : "k" + n + " ";
            case INTEGER -> variant ? (Object) BigDecimal.valueOf(n * 10L + 2, 1) : (Object) n;
            case ROUNDED -> BigDecimal.valueOf(n * 100L + (variant ? 2 : 0), 2);
            case TIME ->
                LocalDateTime.of(2030, 1, 1, 0, 0)
                    .plusSeconds(n)
                    .plusNanos(variant ? 200_000_000 : 0);
          };
      item.b = random.nextInt(2);
      item.other = random.nextBoolean() ? null : others + i;
      item.name = "n" + (others + i);
      item.id = random.nextInt(100) < givenIds ? 800_000_000L + i : null;
      if (random.nextInt(faults) == 0) {
        switch (random.nextInt(6)) {
          case 0 -> item.a = null;
          case 1 -> item.name = null;
          case 2 -> item.name = "much too long";
          case 3 -> item.b = null;
          default -> item.other = 1000 * (1 + random.nextInt(2)) + random.nextInt(6);
        }
      }
      items.add(item);
    }
    return items;
  }
}
