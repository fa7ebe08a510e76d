package io.github.mybatisidempotent.generated;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.List;
import javax.persistence.GeneratedValue;
import javax.persistence.GenerationType;
import javax.persistence.Id;
import javax.persistence.Table;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.UpdateProvider;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import tk.mybatis.mapper.annotation.Version;
import tk.mybatis.mapper.common.Mapper;
import tk.mybatis.mapper.entity.Example;
import tk.mybatis.mapper.mapperhelper.MapperHelper;
import tk.mybatis.mapper.provider.base.BaseUpdateProvider;
import tk.mybatis.spring.mapper.MapperFactoryBean;

/** tk.mybatis writes its providers' SQL at one of three moments, and each has a test. */
class TkMapperTest extends OnShop {
  @Table(name = "item")
  public static class Item {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    Long id;

    String code = "a";
    Integer stock;
    Integer version;
  }

  @Table(name = "item")
  public static class Versioned {
    @Id Long id = 1L;
    Integer stock = 9;
    @Version Integer version = 3;
  }

  interface Plain extends Mapper<Item> {}

  interface Items extends Mapper<Item> {
    @Override
    @VersionGuarded
    int updateByPrimaryKey(Item record);

    @Override
    @VersionGuarded
    int updateByPrimaryKeySelective(Item record);

    @Override
    @VersionGuarded(property = "record.version")
    int updateByExampleSelective(@Param("record") Item record, @Param("example") Object example);

    @Override
    @VersionGuarded
    int deleteByPrimaryKey(Object key);

    @Override
    @DedupInsert(scope = "item", key = "code", onDuplicate = OnDuplicate.REPLAY)
    int insertSelective(Item record);
  }

  interface Repeated extends Mapper<Item> {
    @Override
    @VersionGuarded
    @UpdateProvider(type = BaseUpdateProvider.class, method = "dynamicSQL")
    int updateByPrimaryKey(Item record);
  }

  interface WithOwnLock extends Mapper<Versioned> {
    @Override
    @VersionGuarded
    int updateByPrimaryKey(Versioned record);
  }

  @EnableAutoConfiguration
  static class App {
    @Bean
    MapperFactoryBean<Items> items(SqlSessionFactory factory) {
      MapperFactoryBean<Items> bean = new MapperFactoryBean<>(Items.class);
      bean.setSqlSessionFactory(factory);
      bean.setMapperHelper(new MapperHelper());
      return bean;
    }

    /** Runs before the starter's checks, and before any session. */
    @Bean
    Throwable earlyCall(Items items) {
      return thrown(() -> items.updateByPrimaryKey(item(0, 2)));
    }
  }

  @Test
  void worksWithItsConfiguration() {
    try (SqlSession session =
        factory(new tk.mybatis.mapper.session.Configuration(), Items.class, Plain.class)
            .openSession(true)) {
      assertGuarded(session.getMapper(Items.class));

      fill();
      assertThat(session.getMapper(Plain.class).updateByPrimaryKey(item(1, 0))).isOne();
    }
  }

  @Test
  void worksWithItsSpringFactoryBean() {
    try (ConfigurableApplicationContext context =
        new SpringApplicationBuilder(App.class)
            .web(WebApplicationType.NONE)
            .properties("spring.main.banner-mode=off", "logging.level.root=warn")
            .initializers(
                app -> {
                  DataSource unclosed = new DelegatingDataSource(db.dataSource());
                  app.getBeanFactory().registerSingleton("dataSource", unclosed);
                })
            .run()) {
      assertThat(context.getBean(Throwable.class)).isInstanceOf(StaleVersionException.class);
      assertGuarded(context.getBean(Items.class));
    }
  }

  @Test
  void worksWithAHelperThatRunsAfterTheFirstSession() {
    SqlSessionFactory factory = factory(new Configuration(), Items.class);
    factory.openSession().close();
    new MapperHelper().processConfiguration(factory.getConfiguration());

    try (SqlSession session = factory.openSession(true)) {
      assertGuarded(session.getMapper(Items.class));
    }
  }

  @Test
  void aHelperThatHasRunNeedsTheProviderRepeated() {
    SqlSessionFactory bare = factory(new Configuration(), Items.class);
    SqlSessionFactory repeated = factory(new Configuration(), Repeated.class);
    new MapperHelper().processConfiguration(bare.getConfiguration());
    new MapperHelper().processConfiguration(repeated.getConfiguration());

    assertThat(thrown(bare::openSession))
        .hasMessageContainingAll("Items.updateByPrimaryKey: tk.mybatis", "Repeat the parent's");
    try (SqlSession session = repeated.openSession(true)) {
      assertThat(thrown(() -> session.getMapper(Repeated.class).updateByPrimaryKey(item(0, 2))))
          .isInstanceOf(StaleVersionException.class);
    }
  }

  @Test
  void itsOwnVersionAnnotationRaisesOnlyOnce() {
    try (SqlSession session =
        factory(new tk.mybatis.mapper.session.Configuration(), WithOwnLock.class)
            .openSession(true)) {
      WithOwnLock items = session.getMapper(WithOwnLock.class);
      Versioned item = new Versioned();

      assertThat(items.updateByPrimaryKey(item)).isOne();
      assertThat(item.version).isEqualTo(4);
      assertThat(thrown(() -> items.updateByPrimaryKey(new Versioned())))
          .isInstanceOf(StaleVersionException.class);
      assertItem(9, 4);
    }
  }

  /** The calls go by way of the generic interface, as a base service makes them. */
  private void assertGuarded(Mapper<Item> items) {
    Example first = new Example(Item.class);
    first.createCriteria().andEqualTo("code", "a");
    Item item = item(9, 3);
    Item stale = item(0, 3);

    assertThat(items.updateByPrimaryKey(item)).isOne();
    assertThat(items.updateByPrimaryKeySelective(item)).isOne();
    assertThat(items.updateByExampleSelective(item, first)).isOne();
    assertThat(
            List.of(
                thrown(() -> items.updateByPrimaryKey(stale)),
                thrown(() -> items.updateByPrimaryKeySelective(stale)),
                thrown(() -> items.updateByExampleSelective(stale, first)),
                thrown(() -> items.deleteByPrimaryKey(stale))))
        .hasOnlyElementsOfType(StaleVersionException.class);
    assertItem(9, 6);
    assertThat(items.deleteByPrimaryKey(item)).isOne();

    Item created = new Item();
    Item resent = new Item();
    items.insertSelective(created);
    items.insertSelective(resent);
    assertThat(List.of(created.id, resent.id)).containsOnly(db.number("SELECT id FROM item"));
  }

  private static Item item(int stock, int version) {
    Item item = new Item();
    item.id = 1L;
    item.stock = stock;
    item.version = version;
    return item;
  }
}
