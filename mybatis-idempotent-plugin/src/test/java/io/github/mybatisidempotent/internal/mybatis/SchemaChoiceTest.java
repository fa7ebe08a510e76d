package io.github.mybatisidempotent.internal.mybatis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.internal.sql.SchemaChoice;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaChoiceTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "use tenant_${schema}",
        "# The tenant's.\r\nUSE`shop`;",
        "SET NAMES utf8; USE shop",
        "${hint} USE ${schema}",
        "<script>USE <if test='a'>shop</if></script>",
        "<script>USE <choose><when test='a'>shop</when><otherwise>mall</otherwise></choose></script>",
        "<script><choose><when test='a'>SELECT 1</when><otherwise>USE ${schema}</otherwise></choose></script>"
      })
  void findsAUse(String text) {
    assertThat(choiceOf(text)).isEqualTo(SchemaChoice.USE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--tenant\nSET SCHEMA ${schema}",
        "SET /* select it */ SCHEMA '${schema}'",
        "/* a /* b */ c */ SET SCHEMA ${schema}",
        "UPDATE t SET a = #{a}, b = c #>> '{d}'; SET SCHEMA ${schema}",
        "SET @note = $$tenant's turn$$; SET SCHEMA '${schema}'",
        "set local\n\"search_path\" = ${schema}",
        "RESET search_path",
        "${hint} SET SCHEMA ${schema}",
        "<script>SET <choose><when test='a'>LOCAL</when><otherwise>SESSION</otherwise></choose> search_path TO b</script>",
        "<script>SET SCHEMA b; SET @a = <choose><when test='a'>ABS(</when><otherwise>SIGN(</otherwise></choose>1)</script>",
        "<script><if test='a'>CALL choose(#{a})</if><if test='!a'>SET SCHEMA ${schema}</if></script>"
      })
  void findsASet(String text) {
    assertThat(choiceOf(text)).isEqualTo(SchemaChoice.SET);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE t SET schema = 'x', use = #{use}",
        "UPDATE t USE INDEX (x) SET search_path = 1; SET user_name = 'x'",
        "<script>${head} FROM t <if test='a'>USE INDEX (x)</if></script>",
        "<script>UPDATE t <set><if test='a'>schema = #{a},</if><if test='b'>use = 1</if></set></script>",
        "SELECT id FROM t -- deprecated; use findById",
        "# Deprecated; use findById\nSELECT id FROM t",
        "/* Slow; use sparingly */ SELECT 1",
        "SELECT 'It\\'s expired; use another', \"Expired; use another\"",
        "<script>SELECT <if test='a'>use,</if> id FROM t</script>",
        "ALTER TABLE t SET SCHEMA archive",
        "ALTER ROLE ${role} SET search_path = ${schema}"
      })
  void passesOverTheSameWordsElsewhere(String text) {
    assertThat(choiceOf(text)).isEqualTo(SchemaChoice.NONE);
  }

  private static SchemaChoice choiceOf(String text) {
    Configuration configuration = new Configuration();
    SqlSource source =
        configuration
            .getDefaultScriptingLanguageInstance()
            .createSqlSource(configuration, text, Map.class);
    return SqlTemplate.of(
            new MappedStatement.Builder(configuration, "choose", source, SqlCommandType.UPDATE)
                .build())
        .schemaChoice();
  }
}
