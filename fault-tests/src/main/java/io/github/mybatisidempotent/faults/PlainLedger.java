package io.github.mybatisidempotent.faults;

import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Update;

/** The same SQL with no protection, to show that the checker can fail. */
interface PlainLedger extends Ledger {
  @Override
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int order(Order order);

  @Override
  default int orderAll(List<Order> orders) {
    orders.forEach(this::order);
    return orders.size();
  }

  @Override
  default int deposit(Account account) {
    return save(account);
  }

  @Override
  default int depositAll(List<Account> accounts) {
    return saveAll(accounts);
  }

  @Override
  @Insert(RECEIPT)
  int receipt(String requestId);

  @Override
  @Update(SAVE)
  int save(Account account);

  @Override
  default int saveAll(List<Account> accounts) {
    accounts.forEach(this::save);
    return accounts.size();
  }
}
