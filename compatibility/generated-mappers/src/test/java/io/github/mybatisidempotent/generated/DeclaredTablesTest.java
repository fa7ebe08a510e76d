package io.github.mybatisidempotent.generated;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import java.util.function.Consumer;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import shop.Item;
import shop.ItemExample;
import shop.ItemMapper;
import shop.Note;
import shop.NoteExample;
import shop.NoteMapper;
import tk.mybatis.mapper.common.Mapper;
import tk.mybatis.mapper.entity.Example;
import tk.mybatis.mapper.mapperhelper.MapperHelper;

/** Generated and generic mappers are guarded as they are, once their tables are declared. */
class DeclaredTablesTest extends OnShop {
  interface VersionedItems extends Mapper<TkMapperTest.Versioned> {}

  private SqlSessionFactory declaring(IdempotentInterceptor.Builder plugin, Class<?>... mappers) {
    Configuration configuration = new Configuration();
    configuration.addInterceptor(plugin.build());
    return factory(configuration, mappers);
  }

  private static ItemExample first() {
    ItemExample example = new ItemExample();
    example.or().andIdEqualTo(1L);
    return example;
  }

  @Test
  void sixteenThreadsOfAllGeneratedWritersLoseNothing() {
    SqlSessionFactory factory =
        declaring(
            IdempotentInterceptor.builder().versionedTables("item").raiseOnNullVersion("item"),
            ItemMapper.class);

    Race.run(
        16,
        thread -> {
          for (int done = 0; done < 6; Race.progress()) {
            try (SqlSession session = factory.openSession(true)) {
              ItemMapper items = session.getMapper(ItemMapper.class);
              Item item = items.selectByPrimaryKey(1L);
              item.setStock(item.getStock() + 1);
              Item fresh = new Item();
              fresh.setCode("t" + thread);
              switch ((thread + done) % 6) {
                case 0 -> items.updateByPrimaryKey(item);
                case 1 -> items.updateByPrimaryKeySelective(item);
                case 2 -> items.updateByExample(item, first());
                case 3 -> items.updateByExampleSelective(item, first());
                case 4 -> items.updateByExampleSelective(fresh, first());
                default -> {
                  items.insert(fresh);
                  items.updateByPrimaryKey(fresh);
                  assertThat(items.deleteByPrimaryKey(fresh.getId())).isOne();
                }
              }
              done++;
            } catch (StaleVersionException readAgain) {
              // The next round reads the row again.
            }
          }
        });

    assertItem(10 + 64, 3 + 80);
    assertThat(db.number("SELECT COUNT(*) FROM item")).isOne();
  }

  @Test
  void checkInAnExampleDecidesAndTheObjectFollowsItsRow() {
    try (SqlSession session =
        declaring(IdempotentInterceptor.builder().versionedTables("item"), ItemMapper.class)
            .openSession(true)) {
      ItemMapper items = session.getMapper(ItemMapper.class);
      Item item = items.selectByPrimaryKey(1L);
      items.updateByExampleSelective(item, firstAt(3));
      assertThat(item.getVersion()).isEqualTo(4);

      item.setVersion(5);
      items.updateByExampleSelective(item, firstAt(4));
      assertThat(item.getVersion()).isEqualTo(5);
      assertThat(thrown(() -> items.updateByExampleSelective(item, firstAt(4))))
          .isInstanceOf(StaleVersionException.class);
    }
    assertItem(10, 5);
  }

  private static ItemExample firstAt(int version) {
    ItemExample example = first();
    example.getOredCriteria().get(0).andVersionEqualTo(version);
    return example;
  }

  @Test
  void generatedProvidersAreChecked() {
    try (SqlSession session =
        declaring(IdempotentInterceptor.builder().versionedTables("note"), NoteMapper.class)
            .openSession(true)) {
      NoteMapper notes = session.getMapper(NoteMapper.class);
      Note note = new Note();
      note.setCode("a");
      notes.insertSelective(note);
      NoteExample all = new NoteExample();
      all.or().andCodeEqualTo("a");

      assertCheckedOnce(note, notes::updateByPrimaryKeySelective);
      assertCheckedOnce(note, row -> notes.updateByExampleSelective(row, all));
      assertThat(db.number("SELECT version FROM note")).isEqualTo(2);
    }
  }

  private static void assertCheckedOnce(Note note, Consumer<Note> save) {
    int read = note.getVersion();
    save.accept(note);
    assertThat(note.getVersion()).isEqualTo(read + 1);
    note.setVersion(read);
    assertThat(thrown(() -> save.accept(note))).isInstanceOf(StaleVersionException.class);
    note.setVersion(read + 1);
  }

  @Test
  void tkEntitiesAreFoundOnceTkHasReadThem() {
    SqlSessionFactory factory =
        declaring(
            IdempotentInterceptor.builder().versionedEntities(true),
            VersionedItems.class,
            ItemMapper.class);
    try (SqlSession session = factory.openSession(true)) {
      new MapperHelper().processConfiguration(session.getConfiguration());
      ItemMapper generated = session.getMapper(ItemMapper.class);
      VersionedItems items = session.getMapper(VersionedItems.class);
      generated.updateByPrimaryKey(generated.selectByPrimaryKey(1L));

      TkMapperTest.Versioned item = new TkMapperTest.Versioned();
      assertThat(thrown(() -> items.updateByPrimaryKey(item)))
          .isInstanceOf(StaleVersionException.class);
      item.version = 4;
      items.updateByPrimaryKey(item);
      items.updateByPrimaryKeySelective(item);
      assertThat(item.version).isEqualTo(6);

      Example first = new Example(TkMapperTest.Versioned.class);
      first.createCriteria().andEqualTo("id", 1L);
      items.updateByExampleSelective(item, first);
      assertThat(item.version).isEqualTo(7);
      item.version = 6;
      assertThat(thrown(() -> items.updateByExample(item, first)))
          .isInstanceOf(StaleVersionException.class);
    }
    assertItem(9, 7);
  }

  @Test
  void patchThatMayBeFreshIsRefused() {
    assertThat(thrown(() -> patchFirst(IdempotentInterceptor.builder().versionedTables("item"))))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("raiseOnNullVersion");
    assertItem(10, 3);
  }

  @Test
  void patchThatMayBeFreshRaisesWhereThatIsAllowed() {
    db.execute("UPDATE item SET version = 8");
    patchFirst(IdempotentInterceptor.builder().versionedTables("item").raiseOnNullVersion("item"));
    assertItem(9, 9);
  }

  private void patchFirst(IdempotentInterceptor.Builder plugin) {
    try (SqlSession session = declaring(plugin, VersionedItems.class).openSession(true)) {
      new MapperHelper().processConfiguration(session.getConfiguration());
      TkMapperTest.Versioned patch = new TkMapperTest.Versioned();
      patch.id = null;
      Example first = new Example(TkMapperTest.Versioned.class);
      first.createCriteria().andEqualTo("id", 1L);
      session.getMapper(VersionedItems.class).updateByExampleSelective(patch, first);
    }
  }

  @Test
  void tkEntityThatIsSavedToAnotherRowKeepsItsVersion() {
    db.execute("INSERT INTO item (id, code, stock, version) VALUES (2, 'other', 0, 3)");
    try (SqlSession session =
        declaring(IdempotentInterceptor.builder().versionedTables("item"), VersionedItems.class)
            .openSession(true)) {
      new MapperHelper().processConfiguration(session.getConfiguration());
      TkMapperTest.Versioned item = new TkMapperTest.Versioned();
      Example second = new Example(TkMapperTest.Versioned.class);
      second.createCriteria().andEqualTo("id", 2L);

      assertThat(session.getMapper(VersionedItems.class).updateByExample(item, second)).isOne();
      assertThat(item.version).isEqualTo(3);
    }
  }
}
