package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.CallableStatement;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.annotations.UpdateProvider;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.type.BaseTypeHandler;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.MappedTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways to declare an {@code @Each} parameter, and the mistakes. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class EachParametersTest extends Contract {
  private static final String SAVE = "UPDATE account SET point = #{point} WHERE id = #{id}";

  record Change(long id, int point, long version) {}

  public static class Tagged {
    public long id;
    public List<String> tags;
  }

  @MappedTypes(List.class)
  public static class JoinedText extends BaseTypeHandler<List<String>> {
    @Override
    public void setNonNullParameter(PreparedStatement ps, int i, List<String> tags, JdbcType type)
        throws SQLException {
      ps.setString(i, String.join("+", tags));
    }

    @Override
    public List<String> getNullableResult(ResultSet row, String column) {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<String> getNullableResult(ResultSet row, int column) {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<String> getNullableResult(CallableStatement call, int column) {
      throw new UnsupportedOperationException();
    }
  }

  interface Generic<T> {
    @VersionGuarded
    @Update(SAVE)
    int inherited(@Each List<T> rows);
  }

  interface Forms extends Generic<Account> {
    @VersionGuarded
    @Update(SAVE)
    int sole(@Each Collection<Account> accounts);

    @VersionGuarded
    @Update(SAVE)
    int array(@Each Account... accounts);

    @VersionGuarded
    @Update(SAVE)
    int iterable(@Each Iterable<? extends Account> accounts);

    @VersionGuarded(property = "account.version")
    @Update("UPDATE account SET point = #{account.point} WHERE id = #{id}")
    int named(@Each @Param("account") List<Account> accounts);

    @VersionGuarded
    @Update(
        "<script>UPDATE account SET point = #{account.point}"
            + "<if test='name != null'>, name = #{name}</if>"
            + "<if test='account.name == null'>, name = #{fallback}</if>"
            + " WHERE id = #{id} AND tenant_id IN"
            + " <foreach collection='tenants' item='point' open='(' separator=',' close=')'>#{point}</foreach>"
            + "</script>")
    int dynamic(
        @Param("fallback") String fallback,
        @Each @Param("account") List<Account> accounts,
        @Param("tenants") List<Integer> tenants);

    @VersionGuarded
    @Update(SAVE)
    int records(@Each List<Change> changes);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point}, name = #{name} WHERE id = #{id}")
    int maps(@Each List<Map<String, Object>> rows);

    @VersionGuarded
    @Delete("DELETE FROM account WHERE id = #{id}")
    int sharedVersion(@Each @Param("id") long[] ids, @Param("version") long version);

    @DedupInsert(scope = "s", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{requestId}, 1)")
    int values(@Each List<String> ids);

    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{name}, #{amount})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int keyByProperty(@Param("amount") int amount, @Each @Param("a") List<Account> rows);

    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{name}, #{amount})")
    @Options(useGeneratedKeys = true, keyProperty = "a.id", keyColumn = "id")
    int keyByName(@Param("amount") int amount, @Each @Param("a") List<Map<String, Object>> rows);

    @VersionGuarded
    @Update("UPDATE account SET point = ${point} WHERE id = ${id}")
    @Options(statementType = StatementType.STATEMENT)
    int unprepared(@Each List<Account> accounts);

    @VersionGuarded
    @Update(SAVE + " RETURNING id")
    int returning(@Each List<Account> accounts);

    @Update("UPDATE account SET name = #{name,jdbcType=CLOB} WHERE id = #{id}")
    int streams(@Each List<Account> accounts);

    @Update("UPDATE account SET point = #{pont} WHERE id = #{id}")
    int misspelt(@Each List<Account> accounts);
  }

  interface Names {
    @Update(SAVE)
    int unclear(@Each @Param("a") List<Account> accounts, @Param("point") int point);

    @Update("UPDATE account SET point = #{point} + #{a.point} WHERE id = #{a.id}")
    int clear(@Each @Param("a") List<Account> accounts, @Param("point") int point);

    @Insert("INSERT INTO account (id, point) VALUES (#{list.id}, #{list.point})")
    @SelectKey(
        statement = "SELECT MAX(id) + #{list.point} FROM account",
        keyProperty = "list.id",
        before = true,
        resultType = long.class)
    int bareByName(@Each List<Account> accounts);
  }

  public static class Node {
    public long id;
    public long version = 7;
    public final String name;
    public final Node parent;

    Node(String name, Node parent) {
      this.name = name;
      this.parent = parent;
    }

    public long getParentId() {
      return parent == null ? -1 : parent.id;
    }
  }

  interface Linked {
    String ADD = "INSERT INTO orders (request_id, amount) VALUES (#{name}, #{parentId})";

    @Insert(ADD)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int add(@Each List<Node> nodes);

    @DedupInsert(
        scope = "s",
        key = {"parentId", "name"},
        onDuplicate = OnDuplicate.REPLAY)
    @Insert(ADD)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int addOnce(@Each @Param("node") List<Node> nodes);

    @VersionGuarded
    @Update(
        "UPDATE account SET point = COALESCE(#{parent.version,jdbcType=BIGINT}, 0) WHERE id = #{id}")
    int noteParentsVersion(@Each List<Node> nodes);
  }

  public interface Whole {
    @Update(
        "<script>UPDATE account SET point = 1"
            + "<if test='_parameter.containsKey(\"name\")'>, name = #{name}</if>"
            + "<if test='list.id == 3'>, name = 'z'</if> WHERE id = #{id}</script>")
    int patch(@Each List<Map<String, Object>> rows);

    @Update(
        "<script>UPDATE account SET name = 'x' WHERE id = #{id}"
            + "<if test='_parameter.toString().length() > 1'> AND 1 = 0</if></script>")
    int markShort(@Each List<Long> ids);

    @UpdateProvider(type = Whole.class, method = "sql")
    int provided(@Each List<Account> accounts);

    static String sql(Account account) {
      return account.point > 10 ? SAVE : "UPDATE account SET point = 0 WHERE id = #{id}";
    }
  }

  interface Typed {
    @Update("UPDATE account SET name = #{tags} WHERE id = #{id}")
    int tag(@Each List<Tagged> rows);
  }

  interface Mistaken {
    @Update(SAVE)
    int notACollection(@Each Account account);

    @Update(SAVE)
    int two(@Each List<Account> some, @Each List<Account> others);

    @VersionGuarded(property = "revision")
    @Update(SAVE)
    int noSuchVersion(@Each List<Account> accounts);

    @DedupInsert(scope = "s", key = "account.token")
    @Update(SAVE)
    int noSuchKey(@Each @Param("account") List<Account> accounts);

    @Select("SELECT point FROM account WHERE id = #{id}")
    int select(@Each List<Long> ids);

    @InsertIfAbsent(where = "id = #{id}")
    @Insert("INSERT INTO account (id, point) VALUES (#{id}, 1)")
    int unique(@Each List<Account> accounts);
  }

  private final List<Account> accounts = new ArrayList<>();

  @BeforeEach
  void readAccounts() {
    accounts.clear();
    IntStream.rangeClosed(1, 3).forEach(id -> accounts.add(new Account(id, 10 * id, 7L)));
  }

  private List<Object> names() {
    return db.rows("SELECT name FROM account ORDER BY id").stream().map(row -> row.get(0)).toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void takesAnyCollectionWithOrWithoutParameterNames(boolean actualNames) {
    Configuration configuration = new Configuration();
    configuration.setUseActualParamName(actualNames);
    factory = factory(configuration, new IdempotentInterceptor());

    assertThat(write(Forms.class, forms -> forms.sole(accounts))).isEqualTo(3);
    assertThat(write(Forms.class, forms -> forms.sole(new LinkedHashSet<>(accounts)))).isEqualTo(3);
    assertThat(write(Forms.class, forms -> forms.array(accounts.toArray(Account[]::new))))
        .isEqualTo(3);
    assertThat(write(Forms.class, forms -> forms.iterable(() -> accounts.stream().iterator())))
        .isEqualTo(3);
    assertThat(write(Forms.class, forms -> forms.named(accounts))).isEqualTo(3);
    assertThat(write(Forms.class, forms -> forms.inherited(accounts))).isEqualTo(3);
    assertThat(write(Forms.class, forms -> forms.unprepared(accounts))).isEqualTo(3);
    assertThat(write(Forms.class, forms -> forms.values(List.of("a", "b", "a")))).isEqualTo(2);

    assertAccount(2, 20, 14);
    assertThat(accounts.get(1).version).isEqualTo(14);
    assertOrdersAndKeys(2, 2);
  }

  @Test
  void sessionCanBeCalledWithTheListItself() {
    try (SqlSession session = factory.openSession(true)) {
      mapper(session, Forms.class);
      assertThat(session.update(Forms.class.getName() + ".sole", accounts)).isEqualTo(3);
    }
    assertAccount(3, 30, 8);
  }

  @Test
  void dynamicSqlSeesTheElementAndTheSharedParameters() {
    accounts.get(1).name = "own";

    assertThat(write(Forms.class, forms -> forms.dynamic("shared", accounts, List.of(5, 1))))
        .isEqualTo(3);

    assertThat(names()).containsExactly("shared", "own", "shared");
    assertAccount(3, 30, 8);
  }

  @Test
  void elementsMayBeRecordsMapsOrPlainValues() {
    write(Forms.class, forms -> forms.records(List.of(new Change(1, 5, 7), new Change(2, 6, 7))));
    List<Map<String, Object>> maps =
        List.of(
            new HashMap<>(Map.of("id", 1, "point", 8, "version", 8, "name", "x")),
            new HashMap<>(Map.of("id", 2, "point", 9, "version", 8)));
    write(Forms.class, forms -> forms.maps(maps));

    assertThat(maps).extracting(map -> map.get("version")).containsOnly(9);
    assertThat(names()).containsExactly("x", null, "c");
    assertThat(write(Forms.class, forms -> forms.sharedVersion(new long[] {1, 2}, 9))).isEqualTo(2);
    assertThat(names()).containsExactly("c");
  }

  @Test
  void keyPropertyWorksWithAndWithoutTheParametersName() {
    accounts.forEach(account -> account.name = "n" + account.id);
    List<Map<String, Object>> maps =
        List.of(new HashMap<>(Map.of("name", "x")), new HashMap<>(Map.of("name", "y")));

    write(Forms.class, forms -> forms.keyByProperty(4, accounts));
    write(Forms.class, forms -> forms.keyByName(4, maps));

    assertThat(accounts.get(2).id)
        .isEqualTo(db.number("SELECT id FROM orders WHERE request_id = 'n3'"));
    assertThat(((Number) maps.get(1).get("id")).longValue())
        .isEqualTo(db.number("SELECT id FROM orders WHERE request_id = 'y'"));
  }

  @Test
  void propertysDeclaredTypePicksItsHandler() {
    factory.getConfiguration().getTypeHandlerRegistry().register(JoinedText.class);
    List<Tagged> rows = List.of(new Tagged(), new Tagged());
    for (int i = 0; i < 2; i++) {
      rows.get(i).id = i + 1L;
      rows.get(i).tags = List.of("t", "u" + i);
    }

    write(Typed.class, typed -> typed.tag(rows));

    assertThat(names()).containsExactly("t+u0", "t+u1", "c");
  }

  @Test
  void handlerForEveryHashMapIsRefused() throws ClassNotFoundException {
    factory
        .getConfiguration()
        .getTypeHandlerRegistry()
        .register(HashMap.class.getName(), JoinedText.class.getName());

    assertRefused(() -> write(Forms.class, forms -> forms.sole(accounts)), "Forms.sole", "HashMap");
  }

  @Test
  void streamsAreWrittenInOrderWithTheOtherRows() {
    accounts.get(0).name = "first";
    accounts.get(2).name = "third";
    Account again = new Account(2, 0, 7L);
    again.name = "after null";
    accounts.add(again);

    assertThat(write(Forms.class, forms -> forms.streams(accounts))).isEqualTo(4);

    assertThat(names()).containsExactly("first", "after null", "third");
  }

  @Test
  void returnedRowsStandForTheCount() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    assertThat(write(Forms.class, forms -> forms.returning(accounts))).isEqualTo(3);
    rivalWrites(2);

    assertThat(stale(() -> write(Forms.class, forms -> forms.returning(accounts))).conflicts())
        .extracting(StaleVersionException.Conflict::index)
        .containsExactly(1);
  }

  private static List<Node> tree() {
    Node left = new Node("left", null);
    Node right = new Node("right", null);
    Node leaf = new Node("leaf", left);
    return List.of(left, right, leaf, new Node("leaf", right), new Node("bud", leaf));
  }

  private void assertStored(List<Node> tree) {
    assertThat(db.number("SELECT COUNT(*) FROM orders")).isEqualTo(tree.size());
    for (Node node : tree) {
      assertThat(db.number("SELECT amount FROM orders WHERE id = ?", node.id))
          .isEqualTo(node.getParentId());
    }
  }

  @Test
  void elementSeesTheGeneratedKeyOfAnEarlierOne() {
    List<Node> tree = tree();
    spy.failNext("commit", setup.deadlock());

    assertThat(write(Linked.class, linked -> linked.add(tree))).isEqualTo(5);

    assertStored(tree);
  }

  @Test
  void dedupKeySeesTheGeneratedKeyOfAnEarlierElement() {
    for (int written : new int[] {5, 0}) {
      List<Node> tree = tree();
      assertThat(write(Linked.class, linked -> linked.addOnce(tree))).isEqualTo(written);
      assertStored(tree);
    }
  }

  @Test
  void elementSeesTheNewVersionOfAnEarlierOne() {
    Node parent = new Node("a", null);
    Node child = new Node("b", parent);
    parent.id = 1;
    child.id = 2;

    write(Linked.class, linked -> linked.noteParentsVersion(List.of(parent, child)));

    assertAccount(2, 8, 8);
  }

  @Test
  void wholeParameterOfDynamicSqlIsTheMap() {
    List<Map<String, Object>> rows =
        List.of(Map.of("id", 1, "name", "x"), Map.of("id", 2), Map.of("id", 3));

    write(Whole.class, whole -> whole.patch(rows));

    assertThat(names()).containsExactly("x", "b", "z");
  }

  @Test
  void wholeParameterOfDynamicSqlIsThePlainValue() {
    assertThat(write(Whole.class, whole -> whole.markShort(List.of(1L, 2L)))).isEqualTo(2);
  }

  @Test
  void providerIsHandedTheElement() {
    assertThat(write(Whole.class, whole -> whole.provided(accounts))).isEqualTo(3);

    assertAccount(1, 0, 7);
    assertAccount(2, 20, 7);
  }

  @Test
  void emptyCollectionSendsNothing() {
    assertThat(write(Forms.class, forms -> forms.sole(List.of()))).isZero();
    assertThat(spy.seen).isEmpty();
  }

  @Test
  void nullsAreRefusedBeforeAnythingIsSent() {
    assertRefused(() -> write(Forms.class, forms -> forms.sole(null)), "Forms.sole", "null");
    assertRefused(() -> write(Forms.class, forms -> forms.named(null)), "'account' is null");
    accounts.get(2).version = null;
    assertRefused(() -> write(Forms.class, forms -> forms.sole(accounts)), "version", "index 2");
    accounts.set(1, null);
    assertRefused(() -> write(Forms.class, forms -> forms.sole(accounts)), "Element 1");

    assertThat(spy.seen).isEmpty();
  }

  @Test
  void misspeltPropertyFailsAsInMyBatis() {
    assertThatThrownBy(() -> write(Forms.class, forms -> forms.misspelt(accounts)))
        .hasMessageContaining("no getter for property named 'pont'");
  }

  @Test
  void docsShowTheCodeThatTestsRun() {
    DocSnippets.of("docs/reference/bulk.md")
        .assertAppearIn("java", "mybatis-idempotent-plugin/src/test/java");
  }

  @Test
  void mistakesAreReportedBeforeAnyCall() {
    factory.getConfiguration().addMapper(Mistaken.class);

    assertRefused(
        factory::openSession,
        "notACollection: @Each is on",
        "two: It has @Each on two",
        "noSuchVersion: 'revision' does not exist",
        "noSuchKey: 'account.token' does not exist: Account has no 'token'",
        "select: @Each",
        "unique: @Each");
  }

  @Test
  void nameOfBothAParameterAndAPropertyIsRefusedWhereItCouldMeanEither() {
    assertRefused(
        () -> write(Names.class, names -> names.unclear(accounts, 5)),
        "Names.unclear",
        "'point'",
        "Rename");
    assertAccount(2, 200, 7);

    write(Names.class, names -> names.clear(accounts, 5));
    assertAccount(2, 25, 7);
  }

  @Test
  void bareElementAnswersToTheCollectionsNameToo() {
    write(Names.class, names -> names.bareByName(accounts));

    assertThat(accounts).extracting(account -> account.id).containsExactly(13L, 33L, 63L);
    assertThat(db.number("SELECT point FROM account WHERE id = 33")).isEqualTo(20);
  }

  @Test
  void iteratorThatFillsOneObjectAgainIsRefused() {
    Account reused = new Account(0, 0, 7L);
    List<Account> view =
        new AbstractList<>() {
          @Override
          public Account get(int index) {
            reused.id = index + 1L;
            return reused;
          }

          @Override
          public int size() {
            return 3;
          }
        };

    for (Iterable<Account> source :
        List.<Iterable<Account>>of(
            () -> view.stream().iterator(), Collections.unmodifiableList(view))) {
      assertRefused(
          () -> write(Forms.class, forms -> forms.iterable(source)),
          "Forms.iterable",
          "reuses one object");
    }
    assertThat(spy.seen).isEmpty();
    assertThat(write(Forms.class, forms -> forms.iterable(Collections.nCopies(2, reused))))
        .isEqualTo(2);
  }
}
