package io.github.mybatisidempotent.generated;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.CacheNamespaceRef;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.builder.xml.XMLMapperBuilder;
import org.apache.ibatis.io.Resources;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import shop.Item;
import shop.ItemExample;
import shop.ItemMapper;
import shop.Note;
import shop.NoteMapper;

/** MyBatis Generator's output, untouched: items in XML, and notes in annotations. */
class GeneratorTest extends OnShop {
  interface Items extends ItemMapper {
    @Override
    @VersionGuarded
    int updateByPrimaryKey(Item row);

    @Override
    @VersionGuarded
    int updateByPrimaryKeySelective(Item row);

    @Override
    @VersionGuarded(property = "row.version")
    int updateByExample(@Param("row") Item row, @Param("example") ItemExample example);

    @Override
    @VersionGuarded(property = "row.version")
    int updateByExampleSelective(@Param("row") Item row, @Param("example") ItemExample example);

    @Override
    @DedupInsert(scope = "item", key = "code", onDuplicate = OnDuplicate.REPLAY)
    int insert(Item row);
  }

  interface Deletes extends ItemMapper {
    @Override
    @DedupInsert(scope = "delete", key = "id", onDuplicate = OnDuplicate.SKIP)
    int deleteByPrimaryKey(Long id);
  }

  interface Sibling extends ItemMapper {}

  interface Grandchild extends Items {}

  interface Rules {
    @VersionGuarded
    int updateByPrimaryKey(Item row);
  }

  interface MixedIn extends ItemMapper, Rules {}

  @CacheNamespace(readWrite = false)
  interface Notes extends NoteMapper {
    @Override
    @DedupInsert(scope = "note", key = "code", onDuplicate = OnDuplicate.REPLAY)
    int insert(Note row);

    @Override
    @VersionGuarded
    int updateByPrimaryKeySelective(Note row);
  }

  interface Nephew extends Sibling {
    @Override
    @VersionGuarded
    int updateByPrimaryKey(Item row);
  }

  interface Diamond extends Sibling, MixedIn {}

  @CacheNamespace(readWrite = false)
  interface MoreNotes extends Notes {}

  @CacheNamespaceRef(Notes.class)
  interface SharedNotes extends NoteMapper {
    @Override
    @VersionGuarded
    int updateByPrimaryKey(Note row);
  }

  static Stream<List<Class<?>>> orders() {
    return Stream.of(
        List.of(ItemMapper.class, Items.class, Sibling.class, Grandchild.class),
        List.of(Grandchild.class, Sibling.class, Items.class, ItemMapper.class));
  }

  @ParameterizedTest
  @MethodSource("orders")
  void onlyTheRedeclaringMapperAndItsHeirsAreGuarded(List<Class<?>> order) {
    try (SqlSession session = open(order.toArray(Class<?>[]::new))) {
      Item item = item(9, 3);
      for (ItemMapper guarded :
          List.of(session.getMapper(Items.class), session.getMapper(Grandchild.class))) {
        assertThat(guarded.updateByPrimaryKey(item)).isOne();
        assertThat(guarded.updateByPrimaryKeySelective(item)).isOne();
        assertStale(() -> guarded.updateByPrimaryKey(item(0, 3)));
        assertStale(() -> guarded.updateByPrimaryKeySelective(item(0, 3)));
      }
      assertThat(item.getVersion()).isEqualTo(7);
      assertItem(9, 7);

      assertThat(session.getMapper(ItemMapper.class).updateByPrimaryKey(item(1, 0))).isOne();
      assertThat(session.getMapper(Sibling.class).updateByPrimaryKey(item(2, 0))).isOne();
      assertThat(db.number("SELECT stock FROM item")).isEqualTo(2);
    }
  }

  @Test
  void updatesByExampleCheckEveryRow() {
    db.execute("INSERT INTO item VALUES (2, 'a', 10, 4)");
    ItemExample both = new ItemExample();
    both.or().andCodeEqualTo("a");
    ItemExample first = new ItemExample();
    first.or().andIdEqualTo(1L);
    first.or().andIdEqualTo(3L);
    Item some = item(5, 3);
    some.setId(null);
    try (SqlSession session = open(ItemMapper.class, Items.class)) {
      Items items = session.getMapper(Items.class);

      assertStale(() -> items.updateByExampleSelective(some, both));
      assertItem(10, 3);
      assertThat(items.updateByExample(item(9, 3), first)).isOne();
      assertStale(() -> items.updateByExample(item(0, 3), first));
      assertItem(9, 4);
      some.setVersion(4);
      assertThat(items.updateByExampleSelective(some, both)).isEqualTo(2);
      assertItem(5, 5);
    }
  }

  @Test
  void aResentDeleteIsSkipped() {
    try (SqlSession session = open(ItemMapper.class, Deletes.class)) {
      assertThat(session.getMapper(Deletes.class).deleteByPrimaryKey(1L)).isOne();
      db.execute("INSERT INTO item VALUES (1, 'b', 7, 0)");

      assertThat(session.getMapper(Deletes.class).deleteByPrimaryKey(1L)).isZero();
      assertItem(7, 0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"SIMPLE", "BATCH"})
  void aResendGetsTheIdThatSelectKeyRead(ExecutorType type) {
    Item first = item(1, 0);
    Item resent = item(1, 0);
    first.setId(null);
    resent.setId(null);
    try (SqlSession session =
        factory(new Configuration(), Items.class, ItemMapper.class).openSession(type)) {
      session.getMapper(Items.class).insert(first);
      session.getMapper(Items.class).insert(resent);
      session.commit();
    }

    assertThat(List.of(first.getId(), resent.getId()))
        .containsOnly(db.number("SELECT id FROM item WHERE id > 1"));
  }

  @Test
  void theXmlMayBeLoadedAfterTheFirstSession() throws IOException {
    SqlSessionFactory factory = factory(new Configuration(), Items.class);
    factory.openSession().close();
    Configuration configuration = factory.getConfiguration();
    try (InputStream xml = Resources.getResourceAsStream("shop/ItemMapper.xml")) {
      new XMLMapperBuilder(xml, configuration, "late", configuration.getSqlFragments()).parse();
    }

    try (SqlSession session = factory.openSession(true)) {
      assertStale(() -> session.getMapper(Items.class).updateByPrimaryKey(item(0, 2)));
    }
  }

  @Test
  void theAnnotationMayComeFromASecondParent() {
    try (SqlSession session = open(ItemMapper.class, MixedIn.class)) {
      ItemMapper items = session.getMapper(MixedIn.class);

      assertStale(() -> items.updateByPrimaryKey(item(0, 2)));
    }
  }

  @Test
  void aMethodThatMyBatisHasTiedToTheParentIsRefused() {
    ItemMapper items =
        new SqlSessionTemplate(factory(new Configuration(), ItemMapper.class, MixedIn.class))
            .getMapper(MixedIn.class);

    assertThat(thrown(() -> items.updateByPrimaryKey(item(0, 2))))
        .hasMessageContaining("MixedIn.updateByPrimaryKey: It was called before any session");
    assertItem(10, 3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void annotatedSqlKeepsItsGeneratedKeysAndItsCache(boolean parentIsAMapper) {
    try (SqlSession session =
        parentIsAMapper ? open(NoteMapper.class, Notes.class) : open(Notes.class)) {
      Notes notes = session.getMapper(Notes.class);
      Note note = note();
      Note resent = note();
      notes.insert(note);
      notes.insert(resent);
      assertThat(resent.getId()).isEqualTo(db.number("SELECT id FROM note"));
      assertThat(notes.selectByPrimaryKey(note.getId()).getVersion()).isZero();
      session.commit();

      assertThat(notes.updateByPrimaryKeySelective(note)).isOne();
      session.commit();

      assertThat(notes.selectByPrimaryKey(note.getId()).getVersion()).isOne();
      assertStale(() -> notes.updateByPrimaryKeySelective(resent));
    }
  }

  @Test
  void anUnguardedFirstParentDoesNotHideAGuardedOne() {
    SqlSessionFactory factory = factory(new Configuration(), ItemMapper.class, MixedIn.class);
    factory.openSession().close();
    factory.getConfiguration().addMapper(Diamond.class);

    try (SqlSession session = factory.openSession(true)) {
      assertStale(() -> session.getMapper(Diamond.class).updateByPrimaryKey(item(0, 2)));
    }
    assertItem(10, 3);
  }

  @ParameterizedTest
  @ValueSource(classes = {MoreNotes.class, SharedNotes.class})
  void aWriteClearsTheCacheThatItsMapperReads(Class<? extends NoteMapper> mapper) {
    db.execute("INSERT INTO note VALUES (1, 'old', 0)");
    Note note = note();
    note.setId(1L);
    SqlSessionFactory factory = factory(new Configuration(), NoteMapper.class, Notes.class);
    factory.openSession().close();
    factory.getConfiguration().addMapper(mapper);
    try (SqlSession session = factory.openSession(true)) {
      NoteMapper notes = session.getMapper(mapper);
      assertThat(notes.selectByPrimaryKey(1L).getCode()).isEqualTo("old");
      session.commit();

      if (notes instanceof Notes) {
        notes.updateByPrimaryKeySelective(note);
      } else {
        notes.updateByPrimaryKey(note);
      }
      session.commit();

      assertThat(notes.selectByPrimaryKey(1L).getCode()).isEqualTo("n");
    }
  }

  @Test
  void sqlThatANearerParentReplacesLaterIsRefused() {
    SqlSessionFactory factory = factory(new Configuration(), ItemMapper.class, Nephew.class);
    factory.openSession().close();
    Configuration configuration = factory.getConfiguration();
    String xml =
        "<!DOCTYPE mapper PUBLIC '-//mybatis.org//DTD Mapper 3.0//EN' 'mybatis-3-mapper.dtd'>"
            + "<mapper namespace='"
            + Sibling.class.getName()
            + "'><update id='updateByPrimaryKey'>UPDATE item SET stock = 77 WHERE id = #{id}</update></mapper>";
    InputStream late = new ByteArrayInputStream(xml.getBytes(StandardCharsets.UTF_8));
    new XMLMapperBuilder(late, configuration, "late", configuration.getSqlFragments()).parse();

    assertThat(
            thrown(
                () -> {
                  try (SqlSession session = factory.openSession(true)) {
                    session.getMapper(Nephew.class).updateByPrimaryKey(item(0, 3));
                  }
                }))
        .hasMessageContaining("Nephew.updateByPrimaryKey: It was given the SQL of ItemMapper");
    assertItem(10, 3);
  }

  private static void assertStale(Runnable call) {
    assertThat(thrown(call::run)).isInstanceOf(StaleVersionException.class);
  }

  private static Item item(int stock, int version) {
    Item item = new Item();
    item.setId(1L);
    item.setCode("a");
    item.setStock(stock);
    item.setVersion(version);
    return item;
  }

  private static Note note() {
    Note note = new Note();
    note.setCode("n");
    note.setVersion(0);
    return note;
  }
}
