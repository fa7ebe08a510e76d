package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupKeys;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** Gives each test fresh tables, and an autocommit session on the configuration under test. */
@ExtendWith(Cluster.Resolver.class)
abstract class OnShards {
  static final String KEYS = "idempotent_key";

  Cluster cluster;
  SqlSessionFactory factory;
  SqlSession session;
  Shop shop;
  DedupKeys keys;

  String yaml() {
    return Cluster.SHARDED;
  }

  @BeforeEach
  void open(Cluster shared) throws Exception {
    cluster = shared;
    cluster.reset();
    factory = Cluster.factory(cluster.start(yaml()), KEYS);
    session = factory.openSession(true);
    shop = session.getMapper(Shop.class);
    keys = DedupKeys.of(session);
  }

  @AfterEach
  void close() {
    if (session != null) {
      session.close();
    }
  }

  /** An order for each of the users 0, 1, 2 and so on. */
  static List<Order> orders(int count) {
    return IntStream.range(0, count).mapToObj(i -> new Order(i, "r" + i)).toList();
  }

  void assertOrdersWithKeys(long onFirst, long onSecond) {
    assertThat(cluster.count("orders")).containsExactly(onFirst, onSecond);
    assertThat(cluster.count(KEYS)).containsExactly(onFirst, onSecond);
    assertThat(cluster.count("orders JOIN " + KEYS + " ON key_value = CONCAT('s:', request_id)"))
        .containsExactly(onFirst, onSecond);
  }
}
