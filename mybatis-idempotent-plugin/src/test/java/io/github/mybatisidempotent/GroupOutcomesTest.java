package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Each caller in a group gets what it would get alone. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#countModes")
class GroupOutcomesTest extends GroupContract {
  private long idOf(String request) {
    return db.number("SELECT id FROM orders WHERE request_id = ?", request);
  }

  @Test
  void callsShareOneCommitAndGetTheirOwnIds() {
    List<Order> orders = Stream.of("a", "b", "c", "d", "e").map(key -> new Order(key, 1)).toList();
    hold(by(m -> m.add(new Order("first", 1))));

    assertThat(release(queue(orders.stream().map(order -> by(m -> m.add(order))).toList())))
        .containsExactly(1, 1, 1, 1, 1);

    assertThat(sent("commit")).isEqualTo(1);
    assertThat(sent("INSERT")).as("the first call's, and the group's").isEqualTo(2);
    orders.forEach(order -> assertThat(order.id).isEqualTo(idOf(order.requestId)));
  }

  @Test
  void duplicatesReusedKeysAndBadRowsFailOnlyTheirCallers() {
    write(Grouped.class, m -> m.create(new Order("old", 1)));
    Order good = new Order("good", 1);
    Order bad = new Order("bad", null);
    Order last = new Order("last", 1);

    List<Object> outcomes =
        together(
            m -> m.create(new Order("first", 1)),
            m -> m.create(good),
            m -> m.create(new Order("old", 1)),
            m -> m.create(new Order("first", 2)),
            m -> m.create(bad),
            m -> m.create(new Order("good", 1)),
            m -> m.create(last));

    assertThat(outcomes.get(0)).isEqualTo(1);
    assertThat(((DuplicateRequestException) outcomes.get(1)).duplicates().get(0).firstSeen())
        .isNotNull();
    assertThat(outcomes.get(2)).isInstanceOf(KeyReusedException.class);
    assertThat(sqlError(outcomes.get(3)).getSQLState()).startsWith("23");
    assertThat(outcomes.get(4)).isInstanceOf(DuplicateRequestException.class);
    assertThat(outcomes.get(5)).isEqualTo(1);
    assertThat(Arrays.asList(good.id, bad.id, last.id))
        .containsExactly(idOf("good"), null, idOf("last"));
    assertOrdersAndKeys(4, 4);
    assertThat(sent("commit")).as("the first call's, and the group's").isEqualTo(2);
  }

  @Test
  void replayGivesEachResendTheFirstId() {
    Order resend = new Order("first", 1);
    Order later = new Order("b", 1);

    assertThat(
            together(
                m -> m.replay(new Order("first", 1)),
                m -> m.replay(new Order("a", 1)),
                m -> m.replay(resend),
                m -> m.replay(new Order("b", 1))))
        .containsExactly(1, 0, 1);

    assertThat(write(Grouped.class, m -> m.replay(later))).isZero();
    assertThat(List.of(resend.id, later.id)).containsExactly(idOf("first"), idOf("b"));
  }

  @Test
  void versionsRiseOnlyForTheWinners() {
    Account winner = new Account(2, 21, 7L);
    Account loser = new Account(2, 22, 7L);
    Account other = new Account(3, 31, 7L);

    List<Object> outcomes =
        together(
            m -> m.save(new Account(1, 1, 7L)),
            m -> m.save(other),
            m -> m.save(winner),
            m -> m.save(loser));

    assertThat(outcomes.subList(0, 2)).containsExactly(1, 1);
    assertThat((Throwable) outcomes.get(2))
        .isInstanceOf(StaleVersionException.class)
        .hasMessageContaining("found 8");
    assertThat(List.of(winner.version, loser.version, other.version)).containsExactly(8L, 7L, 8L);
    assertAccount(2, 21, 8);
    assertAccount(3, 31, 8);
    assertThat(sent("commit")).isEqualTo(1);
  }

  @Test
  void hotRowTakesOneStatementAndItsVersionRisesForEachCall() {
    assertThat(
            together(
                m -> m.credit(2, 1),
                m -> m.credit(1, 1),
                m -> m.credit(1, 2),
                m -> m.credit(1, -7),
                m -> m.credit(1, 40)))
        .containsExactly(1, 1, 1, 1);

    assertAccount(1, 136, 11);
    assertThat(sent("commit")).isEqualTo(1);
    assertThat(spy.seen.stream().filter(sql -> sql.contains("BETWEEN")))
        .hasSize(setup.vendor() == Vendor.H2 ? 0 : 1);
  }

  @Test
  void callThatFindsNoStockLeavesItsKeyFree() {
    assumeTrue(!setup.countsChangedRows(), "such calls run alone");
    List<Object> outcomes =
        together(
            m -> m.take("first", 1, 10),
            m -> m.take("a", 1, 50),
            m -> m.take("b", 1, 50),
            m -> m.take("c", 1, 40));

    assertThat(List.of(outcomes.get(0), outcomes.get(2))).containsExactly(1, 1);
    assertThat(outcomes.get(1)).isInstanceOf(RowCountException.class);
    assertAccount(1, 0, 10);
    assertThat(write(Grouped.class, m -> m.take("b", 2, 50))).isEqualTo(1);
  }

  @Test
  void resendOfACallThatMatchedNoRowIsToldSo() {
    assumeTrue(!setup.countsChangedRows(), "such calls run alone");
    assertThat(
            together(
                m -> m.tryToTake("first", 1, 10),
                m -> m.tryToTake("a", 1, 500),
                m -> m.tryToTake("b", 1, 5)))
        .containsExactly(0, 1);

    List<Object> resends =
        together(
            m -> m.tryToTake("second", 1, 1),
            m -> m.tryToTake("a", 1, 500),
            m -> m.tryToTake("b", 1, 5));

    assertThat(resends.get(0)).isInstanceOf(RowCountException.class);
    assertThat(resends.get(1)).isInstanceOf(DuplicateRequestException.class);
  }

  @Test
  void rowThatMatchesUnchangedIsNoMiss() {
    hold(by(m -> m.take("first", 2, 1)));
    List<Caller> callers =
        List.of(
            arrive(() -> call(Grouped.class, m -> m.take("a", 1, 0))),
            arrive(() -> call(Grouped.class, m -> m.take("b", 1, 0))));

    assertThat(release(callers)).containsExactly(1, 1);
  }

  @Test
  void unknownCommitIsToldToAllAndChangesNoObject() {
    List<Account> accounts =
        List.of(new Account(2, 1, 7L), new Account(3, 1, 7L), new Account(3, 2, 6L));
    hold(by(m -> m.save(new Account(1, 1, 7L))));
    List<Caller> callers =
        queue(accounts.stream().map(account -> by(m -> m.save(account))).toList());
    spy.failNext("commit", new SQLException("The link is down", "HY000"));

    assertThat(release(callers))
        .allSatisfy(outcome -> assertThat(sqlError(outcome).getSQLState()).isEqualTo("08007"));

    assertThat(accounts).map(account -> account.version).containsExactly(7L, 7L, 6L);
    assertAccount(2, 200, 7);
  }

  @Test
  void commitThatTheServerRefusesLeavesEachCallToRunAlone() {
    hold(by(m -> m.credit(1, 1)));
    List<Caller> callers = queue(List.of(by(m -> m.credit(2, 1)), by(m -> m.credit(3, 1))));
    spy.failNext("commit", new SQLException("A constraint fails", "23000"));

    assertThat(release(callers)).containsExactly(1, 1);
    assertAccount(2, 201, 8);
    assertAccount(3, 301, 8);
  }

  @Test
  void groupThatLosesADeadlockIsSentAgain() {
    Order order = new Order("a", 1);
    hold(by(m -> m.add(new Order("first", 1))));
    List<Caller> callers = queue(List.of(by(m -> m.add(order)), by(m -> m.add(new Order("b", 1)))));
    spy.failNext("commit", setup.deadlock());

    assertThat(release(callers)).containsExactly(1, 1);
    assertThat(sent("commit")).isEqualTo(2);
    assertThat(order.id).isEqualTo(idOf("a"));
    assertOrdersAndKeys(3, 0);
  }
}
