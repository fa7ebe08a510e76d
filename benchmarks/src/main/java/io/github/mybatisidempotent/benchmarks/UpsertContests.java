package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.jspecify.annotations.Nullable;

/** 1,000 upserts, every second one of a new row. */
final class UpsertContests {
  private static final int ROWS = 1000;
  private static final String INSERT = "INSERT INTO customer (email, name, point, note) VALUES ";
  private static final String MANY =
      "<script>"
          + INSERT
          + "<foreach collection='list' item='c' separator=','>(#{c.email}, #{c.name}, #{c.point}, #{c.note})</foreach>";

  /** An ordinary bean. */
  @TableName("customer")
  public static class Customer {
    @TableId(type = IdType.AUTO)
    private @Nullable Long id;

    private String email = "";
    private String name = "name";
    private Integer point = 0;
    private String note = "a note of a usual length";

    public @Nullable Long getId() {
      return id;
    }

    public void setId(@Nullable Long id) {
      this.id = id;
    }

    public String getEmail() {
      return email;
    }

    public void setEmail(String email) {
      this.email = email;
    }

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }

    public Integer getPoint() {
      return point;
    }

    public void setPoint(Integer point) {
      this.point = point;
    }

    public String getNote() {
      return note;
    }

    public void setNote(String note) {
      this.note = note;
    }
  }

  interface Guarded {
    @UniqueInsert(columns = "email", onDuplicate = OnDuplicate.UPDATE)
    @Insert(INSERT + "(#{email}, #{name}, #{point}, #{note})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int putAll(@Each List<Customer> customers);
  }

  /** These give the elements no ids. */
  interface ByHand {
    @Insert(
        MANY
            + " ON DUPLICATE KEY UPDATE name = VALUES(name), point = VALUES(point), note = VALUES(note)</script>")
    int onMySql(List<Customer> customers);

    @Insert(
        MANY
            + " ON CONFLICT (email) DO UPDATE SET name = EXCLUDED.name, point = EXCLUDED.point, note = EXCLUDED.note</script>")
    int onPostgreSql(List<Customer> customers);
  }

  interface Plus extends BaseMapper<Customer> {}

  private final TestDatabase db;
  private long nextEmail = 1_000_000_000;

  private UpsertContests(TestDatabase db) {
    this.db = db;
    db.execute(
        "CREATE TABLE customer (id "
            + db.vendor().identity()
            + ", email VARCHAR(40) NOT NULL UNIQUE, name VARCHAR(40), point INT, note VARCHAR(100))");
  }

  static List<Contest> all() {
    return List.of(contest("MySQL", Vendor.MYSQL), contest("PostgreSQL", Vendor.POSTGRESQL));
  }

  private static Contest contest(String server, Vendor vendor) {
    return new Contest(
        server + " 1,000 upserts",
        Kind.PAIRED,
        ROWS,
        List.of("@Each @UniqueInsert", "MyBatis-Plus insertOrUpdate", "hand-written <foreach>"),
        arena -> new UpsertContests(arena.database(vendor)).field());
  }

  private List<Entrant> field() {
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Guarded.class);
    SqlSessionFactory hand = Arena.plain(db.dataSource(), ByHand.class);
    Configuration configuration =
        new MybatisConfiguration(
            new Environment("benchmark", new JdbcTransactionFactory(), db.dataSource()));
    configuration.addMapper(Plus.class);
    SqlSessionFactory plus = new MybatisSqlSessionFactoryBuilder().build(configuration);
    return List.of(
        entrant(
            false,
            list -> {
              expect(ROWS, Arena.commit(ours, Guarded.class, m -> m.putAll(list)));
              expect(0, list.stream().filter(customer -> customer.id == null).count());
            }),
        entrant(true, list -> Arena.commit(plus, Plus.class, m -> m.insertOrUpdate(list).size())),
        entrant(
            false,
            list ->
                Arena.commit(
                    hand,
                    ByHand.class,
                    m -> db.vendor() == Vendor.MYSQL ? m.onMySql(list) : m.onPostgreSql(list))));
  }

  /**
   * Each run overwrites the rows that the one before it inserted. MyBatis-Plus finds those only by
   * their ids.
   */
  private Entrant entrant(boolean needsIds, Consumer<List<Customer>> upsert) {
    List<Customer> list = new ArrayList<>();
    IntStream.range(0, ROWS).forEach(i -> list.add(fresh()));
    upsert.accept(list);
    return new Entrant(
        () -> {
          Customer first = list.get(0);
          expect(first.point, db.number("SELECT point FROM customer WHERE email = ?", first.email));
          for (int i = 0; i < ROWS; i += 2) {
            Customer stored = list.get(i + 1);
            stored.point++;
            stored.id = needsIds ? stored.id : null;
            list.set(i, stored);
            list.set(i + 1, fresh());
          }
        },
        () -> upsert.accept(list));
  }

  private Customer fresh() {
    Customer customer = new Customer();
    customer.email = nextEmail++ + "@example.org";
    return customer;
  }
}
