package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.annotation.FieldFill;
import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableField;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableLogic;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.annotation.Version;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.Wrappers;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import com.baomidou.mybatisplus.spring.service.impl.ServiceImpl;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionCoverage;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** One setting guards a MyBatis-Plus service that has no annotation of ours. */
class VersionedEntitiesTest {
  @TableName("ticket")
  public static class Ticket {
    @TableId(value = "ticket_id", type = IdType.AUTO)
    Long id;

    Integer points;

    @Version
    @TableField("lock_version")
    Integer revision;

    @TableLogic Integer deleted;

    @TableField(fill = FieldFill.UPDATE)
    String editor;

    public Long getId() {
      return id;
    }

    public Integer getPoints() {
      return points;
    }

    public Integer getRevision() {
      return revision;
    }
  }

  interface Tickets extends BaseMapper<Ticket> {}

  static class TicketService extends ServiceImpl<Tickets, Ticket> {}

  static class App {
    @Bean
    MapperFactoryBean<Tickets> tickets(SqlSessionFactory factory) {
      MapperFactoryBean<Tickets> bean = new MapperFactoryBean<>(Tickets.class);
      bean.setSqlSessionFactory(factory);
      return bean;
    }
  }

  static class Locker {
    @Bean
    MybatisPlusInterceptor locker() {
      MybatisPlusInterceptor interceptor = new MybatisPlusInterceptor();
      interceptor.addInnerInterceptor(new OptimisticLockerInnerInterceptor());
      return interceptor;
    }
  }

  @Nested
  class WithItsLocker extends Contract {
    WithItsLocker() {
      super(Locker.class);
    }
  }

  @Nested
  class WithoutItsLocker extends Contract {}

  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  abstract static class Contract {
    private final Class<?>[] more;
    private TestDatabase db;
    private ConfigurableApplicationContext context;
    private TicketService tickets;

    Contract(Class<?>... more) {
      this.more = more;
    }

    @BeforeAll
    void start() {
      db = TestDatabase.create(Vendor.MYSQL);
      db.execute(
          "CREATE TABLE ticket (ticket_id BIGINT AUTO_INCREMENT PRIMARY KEY, points INT, lock_version INT, deleted INT DEFAULT 0, editor VARCHAR(9))");
      context =
          Apps.app(db, App.class, TicketService.class)
              .sources(more)
              .run("--mybatis-idempotent.versioned-entities=true");
      tickets = context.getBean(TicketService.class);
    }

    @BeforeEach
    void fill() {
      db.execute(
          "DELETE FROM ticket", "INSERT INTO ticket VALUES (1, 0, 0, 0, NULL), (2, 0, 0, 0, NULL)");
    }

    @AfterAll
    void stop() {
      if (context != null) {
        context.close();
      }
      if (db != null) {
        db.close();
      }
    }

    private void assertTicket(long id, int points, int version, int deleted) {
      assertThat(
              db.rows("SELECT points, lock_version, deleted FROM ticket WHERE ticket_id = ?", id))
          .containsExactly(List.of(points, version, deleted));
    }

    private Ticket plusOne(long id) {
      Ticket ticket = tickets.getById(id);
      ticket.points++;
      return ticket;
    }

    private void add(long id) {
      tickets.lambdaUpdate().setSql("points = points + 1").eq(Ticket::getId, id).update();
    }

    @Test
    void saveFromBeforeALambdaUpdateIsStale() {
      Ticket read = plusOne(1);
      tickets.lambdaUpdate().set(Ticket::getPoints, 50).eq(Ticket::getId, 1).update();

      assertThatThrownBy(() -> tickets.updateById(read)).isInstanceOf(StaleVersionException.class);
      assertThatThrownBy(() -> tickets.updateBatchById(List.of(read)))
          .isInstanceOf(StaleVersionException.class);
      assertThatThrownBy(
              () -> tickets.update(read, Wrappers.<Ticket>lambdaUpdate().eq(Ticket::getId, 1)))
          .isInstanceOf(StaleVersionException.class);
      assertThatThrownBy(() -> tickets.removeById(read)).isInstanceOf(StaleVersionException.class);
      assertThat(read.revision).isZero();
      assertTicket(1, 50, 1, 0);
    }

    @Test
    void savedObjectFollowsItsRow() {
      Ticket ticket = new Ticket();
      ticket.points = 5;
      tickets.saveOrUpdate(ticket);
      tickets.saveOrUpdate(ticket);
      tickets.updateBatchById(List.of(ticket, ticket));
      tickets.update(ticket, Wrappers.<Ticket>lambdaUpdate().eq(Ticket::getId, ticket.id));

      assertThat(ticket.revision).isEqualTo(4);
      assertTicket(ticket.id, 5, 4, 0);
    }

    @Test
    void objectsOfASavedBatchCanBeUpdatedAtOnce() {
      List<Ticket> both = List.of(new Ticket(), new Ticket());
      both.forEach(ticket -> ticket.points = 5);
      tickets.saveBatch(both);
      tickets.updateBatchById(both);
      assertTicket(both.get(1).id, 5, 1, 0);
    }

    @Test
    void freshObjectIsRefused() {
      Ticket fresh = new Ticket();
      fresh.points = 5;
      assertThatThrownBy(
              () -> tickets.update(fresh, Wrappers.<Ticket>lambdaUpdate().eq(Ticket::getId, 1)))
          .isInstanceOf(InvalidGuardException.class);
      fresh.id = 1L;
      assertThatThrownBy(() -> tickets.updateById(fresh))
          .hasMessageContaining("raiseOnNullVersion");
      assertTicket(1, 0, 0, 0);
    }

    @Test
    void logicalDeletesRaiseTheVersion() {
      Ticket read = plusOne(1);
      assertThat(tickets.removeById(1L)).isTrue();
      assertThat(tickets.removeByIds(List.of(2L))).isTrue();
      assertThatThrownBy(() -> tickets.updateById(read)).isInstanceOf(StaleVersionException.class);
      assertTicket(1, 0, 1, 1);
      assertTicket(2, 0, 1, 1);
    }

    @Test
    void logicalDeleteOfAnEntityWithNoVersionIsRefused() {
      Ticket request = plusOne(1);
      request.revision = null;
      assertThatThrownBy(() -> tickets.removeById(request)).hasStackTraceContaining("is null");
      assertThatThrownBy(() -> tickets.removeByIds(List.of(plusOne(1), plusOne(2))))
          .hasStackTraceContaining("a call of its own");
      assertTicket(1, 0, 0, 0);
    }

    @Test
    void sixteenThreadsOfAllWritersLoseNothing() {
      Race.run(
          16,
          thread -> {
            for (int done = 0; done < 5; Race.progress()) {
              try {
                switch ((thread + done) % 5) {
                  case 0 -> tickets.updateById(plusOne(1));
                  case 1 -> tickets.updateBatchById(List.of(plusOne(1)));
                  case 2 -> tickets.saveOrUpdate(plusOne(1));
                  case 3 -> add(1);
                  default -> {
                    Ticket passing = new Ticket();
                    passing.points = 0;
                    tickets.saveOrUpdate(passing);
                    assertThat(
                            thread % 2 == 0
                                ? tickets.removeById(passing)
                                : tickets.removeById(passing.id))
                        .isTrue();
                  }
                }
                done++;
              } catch (StaleVersionException readAgain) {
                // The next round reads the row again.
              }
            }
          });

      assertTicket(1, 64, 64, 0);
      assertThat(db.number("SELECT COUNT(*) FROM ticket WHERE deleted = 1 AND lock_version = 1"))
          .isEqualTo(16);
    }

    @Test
    void coverageHasTheGeneratedStatements() {
      VersionCoverage coverage = VersionCoverage.of(context.getBean(SqlSessionFactory.class));
      assertThat(coverage.tables())
          .singleElement()
          .returns("lock_version", VersionCoverage.Table::column);
      assertThat(coverage.tables().get(0).writers())
          .containsEntry(Tickets.class.getName() + ".updateById", VersionCoverage.Treatment.CHECKED)
          .containsEntry(Tickets.class.getName() + ".delete", VersionCoverage.Treatment.RAISED);
    }
  }
}
