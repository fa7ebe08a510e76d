package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** On each MyBatis that the suite runs with. The real generators are in compatibility/. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class RedeclaredMethodTest extends Contract {
  interface Generic<T> {
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(T row);
  }

  interface Plain extends Generic<Account> {}

  interface Guarded extends Plain {
    @Override
    @VersionGuarded
    int save(Account row);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void onlyTheInterfaceThatDeclaresItAgainIsGuarded(boolean parentIsAMapper) {
    Configuration configuration = new Configuration();
    (parentIsAMapper ? List.of(Guarded.class, Plain.class) : List.of(Guarded.class))
        .forEach(configuration::addMapper);
    factory = factory(configuration, new IdempotentInterceptor());

    assertThat(write(Guarded.class, mapper -> mapper.save(new Account(1, 5, 7L)))).isOne();
    stale(() -> write(Guarded.class, mapper -> mapper.save(new Account(1, 6, 7L))));

    assertAccount(1, 5, 8);
    assertThat(write(Plain.class, mapper -> mapper.save(new Account(1, 6, 7L)))).isOne();
  }
}
