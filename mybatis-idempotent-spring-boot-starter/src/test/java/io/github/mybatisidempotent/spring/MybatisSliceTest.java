package io.github.mybatisidempotent.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.boot.test.autoconfigure.MybatisTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.context.annotation.Configuration;

@MybatisTest(
    properties = {
      "spring.flyway.enabled=false",
      "spring.liquibase.enabled=false",
      "spring.main.banner-mode=off",
      "logging.level.root=warn"
    })
class MybatisSliceTest {
  @Mapper
  interface Notes {
    @Update("CREATE TABLE note (body VARCHAR(10))")
    void createTable();

    @DedupInsert(scope = "note", key = "text")
    @Insert("INSERT INTO note VALUES (#{text})")
    int add(@Param("text") String text);
  }

  @Configuration(proxyBeanMethods = false)
  @AutoConfigurationPackage
  static class App {}

  @Test
  void sliceHasThePluginAndItsTable(@Autowired Notes notes, @Autowired DedupKeys keys) {
    notes.createTable();
    notes.add("a");

    assertThatThrownBy(() -> notes.add("a")).isInstanceOf(DuplicateRequestException.class);
    assertThat(keys.find(DedupKey.of("note", "a"))).isPresent();
  }
}
