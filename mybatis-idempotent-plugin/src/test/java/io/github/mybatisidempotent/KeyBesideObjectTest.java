package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.HeldVersionTest.Row;
import java.util.List;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** SET saves an object, and WHERE gets the key from another argument. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class KeyBesideObjectTest extends Contract {
  @BeforeEach
  void declare() {
    useDeclaring("account");
  }

  static class UpdateAccountRequest {
    Long id;
    int point = 9;
    Long version = 7L;
    Long parentId = 1L;
  }

  interface Requests {
    @Update("UPDATE account SET point = #{body.point} WHERE id = #{id}")
    int put(@Param("id") long id, @Param("body") Object body);

    @Update("UPDATE account SET point = #{body.point} WHERE id = #{body.parentId}")
    int putParent(@Param("body") UpdateAccountRequest body);

    @Update(
        "UPDATE account SET point = 9 WHERE id = (SELECT MIN(id) FROM (SELECT id FROM account) a WHERE id < #{id})")
    int putPrevious(Row row);

    @Update(
        "UPDATE account SET point = 9 WHERE id = (SELECT id FROM (SELECT MIN(id) id FROM account) a WHERE id < #{id})")
    int putFirst(Row row);

    @ExpectRows
    @Update("UPDATE account SET point = #{body.point} WHERE id = #{id}")
    int putOne(@Param("id") long id, @Param("body") UpdateAccountRequest body);
  }

  @Test
  void objectOfTheTableIsCheckedWhenItsKeyComesApart() {
    UpdateAccountRequest body = new UpdateAccountRequest();
    write(Requests.class, m -> m.put(1, body));
    body.id = 1L;
    write(Requests.class, m -> m.put(1, body));
    assertThat(body.version).isEqualTo(9);

    stale(() -> write(Requests.class, m -> m.put(1, new UpdateAccountRequest())));
    assertRefused(() -> write(Requests.class, m -> m.putOne(1, body)), "@VersionGuarded");
    body.version = null;
    assertRefused(() -> write(Requests.class, m -> m.put(1, body)), "is null");
    assertAccount(1, 9, 9);
  }

  @Test
  void objectOfAnotherRowOrTableOnlyGivesItsValues() {
    UpdateAccountRequest child = new UpdateAccountRequest();
    child.version = 3L;
    write(Requests.class, m -> m.putParent(child));
    child.id = 2L;
    write(Requests.class, m -> m.put(1, child) + m.put(1, new Row(1, 3L)));
    write(Requests.class, m -> m.putPrevious(new Row(2, 3L)) + m.putFirst(new Row(2, 3L)));

    assertThat(child.version).isEqualTo(3);
    assertAccount(1, 9, 12);
  }

  static class Company {
    long id = 1;
    String code = "a";
    Boolean deleted = false;
    long version = 6;
  }

  @Test
  void classIsKnownByAPluralOrBehindAProxyAndItsPrimaryKeyDecides() {
    interface Companies {
      @Update("UPDATE companies SET code = #{c.code} WHERE id = #{id} AND deleted = 0")
      int put(@Param("id") long id, @Param("c") Company company);

      @Update(
          "UPDATE companies SET code = #{c.code} WHERE id = #{id} AND code = 'a' AND deleted = 1")
      int putDeleted(@Param("id") long id, @Param("c") Company company);
    }
    db.execute(
        "CREATE TABLE companies (id INT PRIMARY KEY, code VARCHAR(9), deleted INT, version INT, UNIQUE (code, deleted))",
        "INSERT INTO companies VALUES (1, 'a', 0, 7)");
    useDeclaring("companies");

    stale(() -> write(Companies.class, m -> m.put(1, new Company())));
    stale(() -> write(Companies.class, m -> m.put(1, new Company() {})));
    db.execute("UPDATE companies SET deleted = 1");
    stale(() -> write(Companies.class, m -> m.putDeleted(1, new Company())));
  }

  static class RefundRequest {
    long requestId = 5;
    long refundId = 1;
    int point = 9;
    long version = 7;
  }

  @Test
  void classWithTheVeryNameOfAnotherTableIsThatOnes() {
    interface Refunds {
      @Update("UPDATE refund SET point = #{point} WHERE refund_id = #{refundId}")
      int grant(RefundRequest request);

      @Update("UPDATE refund SET point = #{request.point} WHERE refund_id = #{id}")
      int grantTo(@Param("id") long id, @Param("request") RefundRequest request);
    }
    db.execute(
        "CREATE TABLE refund (refund_id INT PRIMARY KEY, point INT, version INT)",
        "CREATE TABLE refund_request (request_id INT PRIMARY KEY, refund_id INT, version INT)",
        "INSERT INTO refund VALUES (1, 0, 7)");
    useDeclaring("refund, refund_request");
    RefundRequest request = new RefundRequest();

    assertThat(write(Refunds.class, m -> m.grant(request) + m.grantTo(1, request))).isEqualTo(2);
    assertThat(request.version).isEqualTo(7);
  }

  @Test
  void keyThatASubqueryPassesOnIsChecked() {
    interface Locked {
      @Update(
          "UPDATE account SET point = 9 WHERE id = (SELECT id FROM (SELECT MIN(id) id FROM account WHERE id = #{id}) a)")
      int save(Row row);
    }
    Row row = new Row(1, 7L);
    assertThat(write(Locked.class, m -> m.save(row))).isOne();
    assertThat(row.version).isEqualTo(8);
    stale(() -> write(Locked.class, m -> m.save(new Row(1, 7L))));
  }

  static class TenantEntity {
    long tenantId = 1;
    long version = 6;
  }

  static class Invoice extends TenantEntity {
    long id = 1;
  }

  static class Account extends UpdateAccountRequest {}

  static class AccountDraft extends Account {}

  static class VipAccount extends Account {}

  static class AccountWithBLOBs extends Account {}

  static class AccountRequestForm extends UpdateAccountRequest {}

  @Test
  void superclassDropsNoCheckAndRaisesNoObject() {
    interface Invoices {
      @Update("UPDATE account SET point = 9 WHERE id = #{id}")
      int save(Invoice invoice);
    }
    db.execute("CREATE TABLE tenant (tenant_id INT PRIMARY KEY, version INT)");
    useDeclaring("account, tenant");
    stale(() -> write(Invoices.class, m -> m.save(new Invoice())));

    AccountDraft draft = new AccountDraft();
    write(Requests.class, m -> m.put(1, draft));
    assertThat(draft.version).isEqualTo(7);
    for (Object read :
        List.of(draft, new VipAccount(), new AccountWithBLOBs(), new AccountRequestForm())) {
      stale(() -> write(Requests.class, m -> m.put(1, read)));
    }
  }

  @Test
  void twoObjectsThatMayBothBeTheRowsAreRefused() {
    interface Merges {
      @Update("UPDATE account SET point = #{draft.point}, id = #{own.id} WHERE id = #{id}")
      int merge(
          @Param("id") long id, @Param("draft") AccountDraft draft, @Param("own") Account own);
    }
    Account own = new Account();
    own.id = 1L;
    own.version = 6L;
    assertRefused(
        () -> write(Merges.class, m -> m.merge(1, new AccountDraft(), own)), "several objects");
  }
}
