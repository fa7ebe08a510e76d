package io.github.mybatisidempotent.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaChoiceTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "use ${schema}",
        "# The tenant's.\r\nUSE`shop`",
        "SET NAMES utf8; USE shop",
        " SET SCHEMA ${schema}  USE ${schema} "
      })
  void findsAUse(String text) {
    assertThat(SchemaChoice.in(text)).isEqualTo(SchemaChoice.USE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--tenant\nSET SCHEMA ${schema}",
        "SET /* select it */ SCHEMA '${schema}'",
        "/* a /* b */ c */ SET SCHEMA ${schema}",
        "UPDATE t SET a = #{a}; SET SCHEMA ${schema}",
        "set local\n\"search_path\" = ${schema}",
        "RESET search_path",
        "ALTER SESSION SET CURRENT_SCHEMA = ${schema}  SET SCHEMA ${schema}"
      })
  void findsASet(String text) {
    assertThat(SchemaChoice.in(text)).isEqualTo(SchemaChoice.SET);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "UPDATE t SET schema = 'x', use = #{use}",
        "UPDATE t USE INDEX (x) SET search_path = 1; SET user_name = 'x'",
        "SELECT id FROM t -- deprecated; use findById",
        "/* Slow; use with care */ SELECT 1",
        "SELECT 'Expired; use another card'",
        "ALTER TABLE t SET SCHEMA archive"
      })
  void passesOverTheSameWordsElsewhere(String text) {
    assertThat(SchemaChoice.in(text)).isEqualTo(SchemaChoice.NONE);
  }
}
