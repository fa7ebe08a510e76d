package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.util.List;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.builder.xml.XMLMapperBuilder;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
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

  interface InXml {
    int save(Account row);
  }

  interface Between extends InXml {}

  interface Heir extends Between {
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

  @Test
  void sqlThatAKnownMapperGetsLaterIsRefusedAlsoInAnOpenSession() {
    Configuration configuration = new Configuration();
    loadXml(configuration, InXml.class, 1);
    List.of(Between.class, Heir.class).forEach(configuration::addMapper);
    factory = factory(configuration, new IdempotentInterceptor());

    try (SqlSession session = factory.openSession(true)) {
      loadXml(configuration, Between.class, 2);

      assertRefused(
          () -> session.getMapper(Heir.class).save(new Account(1, 5, 7L)),
          "Heir.save",
          "SQL of InXml before that of Between");
    }
    assertAccount(1, 100, 7);
  }

  private static void loadXml(Configuration configuration, Class<?> mapper, int point) {
    String xml =
        "<!DOCTYPE mapper PUBLIC '-//mybatis.org//DTD Mapper 3.0//EN' 'mybatis-3-mapper.dtd'>"
            + "<mapper namespace='"
            + mapper.getName()
            + "'><update id='save'>UPDATE account SET point = "
            + point
            + " WHERE id = #{id}</update></mapper>";
    new XMLMapperBuilder(
            new ByteArrayInputStream(xml.getBytes(UTF_8)),
            configuration,
            mapper.getName(),
            configuration.getSqlFragments())
        .parse();
  }
}
