package io.github.mybatisidempotent.benchmarks;

import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.annotation.Version;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

/** A versioned table with four columns of data, and three ways to update it. */
public final class Rows {
  private static final String SET =
      "UPDATE account SET name = #{name}, point = #{point}, state = #{state}, note = #{note}";
  private static final String SET_IF =
      "<script>UPDATE account <set><if test='name != null'>name = #{name},</if><if test='point != null'>point = #{point},</if>"
          + "<if test='state != null'>state = #{state},</if><if test='note != null'>note = #{note},</if>";
  private static final String PUT =
      "UPDATE account SET name = #{row.name}, point = #{row.point}, state = #{row.state}, note = #{row.note}"
          + " WHERE id = #{id} AND version = #{row.version}";
  private static final String FIND =
      "SELECT id, name, point, state, note, version FROM account WHERE id = #{id}";

  /** An ordinary public bean: without getters, MyBatis-Plus takes twice as long. */
  @TableName("account")
  public static final class Row {
    @TableId Long id = 0L;
    String name = "name";
    Integer point = 0;
    Integer state = 1;
    String note = "a note of a usual length";
    @Version Long version = 0L;

    public Long getId() {
      return id;
    }

    public void setId(Long id) {
      this.id = id;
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

    public Integer getState() {
      return state;
    }

    public void setState(Integer state) {
      this.state = state;
    }

    public String getNote() {
      return note;
    }

    public void setNote(String note) {
      this.note = note;
    }

    public Long getVersion() {
      return version;
    }

    public void setVersion(Long version) {
      this.version = version;
    }
  }

  interface Guarded {
    @Select(FIND)
    Row find(long id);

    @VersionGuarded
    @Update(SET + " WHERE id = #{id}")
    int save(Row row);

    @VersionGuarded
    @Update(SET_IF + "</set> WHERE id = #{id}</script>")
    int saveSelective(Row row);

    @VersionGuarded
    @Update(PUT)
    int put(@Param("id") Long id, @Param("row") Row row);

    @VersionGuarded
    @Update(SET + " WHERE id = #{id}")
    int saveAll(@Each List<Row> rows);
  }

  interface ByHand {
    @Select(FIND)
    Row find(long id);

    @Update(SET + ", version = version + 1 WHERE id = #{id} AND version = #{version}")
    int save(Row row);

    @Update(
        SET_IF + "version = version + 1</set> WHERE id = #{id} AND version = #{version}</script>")
    int saveSelective(Row row);
  }

  /** Has no check of its own. */
  interface Unannotated {
    @Update(SET + " WHERE id = #{id}")
    int save(Row row);

    @Update(SET_IF + "</set> WHERE id = #{id}</script>")
    int saveSelective(Row row);

    @Update(PUT)
    int put(@Param("id") Long id, @Param("row") Row row);

    /** Only its rendered SQL shows what it writes, as with most of MyBatis-Plus's statements. */
    @Update(SET_IF + "</set> WHERE id = ${id}</script>")
    int saveWithText(Row row);
  }

  interface Plus extends BaseMapper<Row> {}

  private long nextId = 1;
  private final TestDatabase database;

  Rows(TestDatabase database) {
    this.database = database;
    database.execute(
        "CREATE TABLE account (id BIGINT PRIMARY KEY, name VARCHAR(40), point INT, state INT, note VARCHAR(100), version BIGINT NOT NULL)");
  }

  /** Inserts rows for one entrant, and returns their objects. */
  List<Row> add(int count) {
    List<Row> rows = new ArrayList<>();
    for (int from = 0; from < count; from += 5_000) {
      StringJoiner insert = new StringJoiner(", ", "INSERT INTO account VALUES ", "");
      for (int i = from; i < Math.min(count, from + 5_000); i++) {
        Row row = new Row();
        row.id = nextId++;
        rows.add(row);
        insert.add("(" + row.id + ", 'name', 0, 1, '', 0)");
      }
      database.execute(insert.toString());
    }
    database.execute(
        database.vendor() == Vendor.MYSQL ? "ANALYZE TABLE account" : "ANALYZE account");
    return rows;
  }

  /** What a caller of a hand-written check does after it. */
  static int raise(Row row, int count) {
    row.version += count;
    return count;
  }
}
