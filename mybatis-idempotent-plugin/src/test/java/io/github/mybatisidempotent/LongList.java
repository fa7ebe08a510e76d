package io.github.mybatisidempotent;

import com.zaxxer.hikari.HikariDataSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;

/** Writes a long list in each way, in a JVM of its own. Takes a JDBC URL and the list's size. */
final class LongList {
  interface Bulk {
    String ORDER = "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})";

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, 0, 0)")
    int insert(@Each List<Account> accounts);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(@Each List<Account> accounts);

    @DedupInsert(scope = "s", key = "requestId")
    @Insert(ORDER)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int create(@Each List<Order> orders);

    @DedupInsert(scope = "s", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
    @Insert(ORDER)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int replay(@Each List<Order> orders);
  }

  private LongList() {}

  public static void main(String[] arguments) {
    int size = Integer.parseInt(arguments[1]);
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(arguments[0]);
      pool.setMaximumPoolSize(1);
      SqlSessionFactory factory = Wrappers.factory(pool);
      factory.getConfiguration().addMapper(Bulk.class);
      run("plain", factory, accounts(size), Bulk::insert);
      run("guarded", factory, accounts(size), Bulk::save);
      run(
          "dedup",
          factory,
          IntStream.range(0, size).mapToObj(i -> new Order("r" + i, 1)).toList(),
          Bulk::create);
    }
  }

  static List<Account> accounts(int size) {
    return IntStream.range(0, size)
        .mapToObj(i -> new Account(100L + i, i, 0L))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** Just before the commit, the undo log is at its largest. */
  private static <T> void run(
      String name, SqlSessionFactory factory, List<T> list, BiConsumer<Bulk, List<T>> write) {
    long before = heap();
    try (SqlSession session = factory.openSession()) {
      long start = System.nanoTime();
      write.accept(session.getMapper(Bulk.class), list);
      long millis = (System.nanoTime() - start) / 1_000_000;
      System.out.printf(
          "%s: %d ms, %d MB beside %d MB for %d elements%n",
          name, millis, heap() - before, before, list.size());
      session.commit();
    }
  }

  private static long heap() {
    System.gc();
    return (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20;
  }
}
