package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A list of several chunks is still one write. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class EachLongListTest extends Contract {
  private static final int SIZE = 5010;

  private static List<Order> orders() {
    return IntStream.range(0, SIZE)
        .mapToObj(i -> new Order("r" + i, i))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  @Test
  void staleElementsOfAllChunksAreListedAndNoVersionRises() {
    List<Account> accounts = LongList.accounts(SIZE);
    write(LongList.Bulk.class, bulk -> bulk.insert(accounts));
    accounts.add(accounts.get(0));
    try (SqlSession session = factory.openSession()) {
      assertThat(mapper(session, LongList.Bulk.class).save(accounts)).isEqualTo(SIZE + 1);
      assertThat(accounts.get(0).version).isEqualTo(2);
      session.rollback();
    }
    assertThat(accounts).allMatch(account -> account.version == 0);
    rivalWrites(accounts.get(5).id);
    rivalWrites(accounts.get(5005).id);

    try (SqlSession session = factory.openSession()) {
      assertThat(stale(() -> mapper(session, LongList.Bulk.class).save(accounts)).conflicts())
          .extracting(StaleVersionException.Conflict::index)
          .containsExactly(5, 5005);
      assertThat(accounts).allMatch(account -> account.version == 0);
      session.commit();
    }
    assertThat(db.number("SELECT SUM(version) FROM account WHERE id > 3")).isEqualTo(2);
  }

  @Test
  void duplicatesOfAllChunksAreListedAndNoIdIsLeft() {
    write(LongList.Bulk.class, bulk -> bulk.create(List.of(new Order("r5005", 0))));
    List<Order> orders = orders();
    orders.add(new Order("r1", 0));

    assertThat(
            thrown(
                    DuplicateRequestException.class,
                    () -> write(LongList.Bulk.class, bulk -> bulk.create(orders)))
                .duplicates())
        .map(duplicate -> duplicate.index() + " " + (duplicate.firstSeen() != null))
        .containsExactly("5005 true", SIZE + " false");

    assertThat(orders).allMatch(order -> order.id == null);
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void retryBeginsAtTheFirstChunkAndARepeatGetsItsFirstId() {
    List<Order> orders = orders();
    orders.add(new Order("r1", 0));
    spy.failNext("commit", setup.deadlock());

    assertThat(write(LongList.Bulk.class, bulk -> bulk.replay(orders))).isEqualTo(SIZE);

    assertThat(orders.get(SIZE).id)
        .isEqualTo(orders.get(1).id)
        .isEqualTo(db.number("SELECT id FROM orders WHERE request_id = 'r1'"));
    assertOrdersAndKeys(SIZE, SIZE);
  }

  /** 100,000 elements get a tenth of 256 MB, and 24 MB are for their list and for MyBatis. */
  @Test
  void longListFitsInASmallHeap(@TempDir Path directory) throws Exception {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL, "The heap is the same for every server");
    Path output = directory.resolve("output");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx50m",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                LongList.class.getName(),
                db.url(),
                "100000")
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(child.waitFor()).as(Files.readString(output)).isZero();
    } finally {
      child.destroyForcibly();
    }

    assertThat(db.number("SELECT COUNT(*) FROM account WHERE version = 1")).isEqualTo(100_000);
    assertOrdersAndKeys(100_000, 100_000);
  }
}
