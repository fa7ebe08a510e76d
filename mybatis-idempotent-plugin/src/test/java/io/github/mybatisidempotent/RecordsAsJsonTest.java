package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.VersionCoverage.Table;
import io.github.mybatisidempotent.VersionCoverage.Treatment;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** In the Java 8 build the public records are plain classes, with no getters. */
class RecordsAsJsonTest {
  private final ObjectMapper json =
      new ObjectMapper()
          .registerModule(
              new SimpleModule().addSerializer(Instant.class, ToStringSerializer.instance));

  @Test
  void coverageShowsEveryComponent() throws IOException {
    Table table = new Table("t", "v", true, Map.of("a.b", Treatment.RAISED));

    assertJson(
        new VersionCoverage(List.of(table), List.of("a.c")),
        "{'tables':[{'name':'t','column':'v','declared':true,'writers':{'a.b':'RAISED'}}],'undetermined':['a.c']}");
  }

  @Test
  void duplicateShowsEveryComponent() throws IOException {
    assertJson(
        new Duplicate(1, "s", List.of("k"), null),
        "{'index':1,'scope':'s','key':['k'],'firstSeen':null}");
  }

  @Test
  void entryShowsEveryComponent() throws IOException {
    assertJson(
        new DedupKeys.Entry(Instant.EPOCH, null, List.of(7), false),
        "{'firstSeen':'1970-01-01T00:00:00Z','expiresAt':null,'generatedKey':[7],'matchedNoRow':false}");
  }

  private void assertJson(Object value, String expected) throws IOException {
    assertThat(json.writeValueAsString(value)).isEqualTo(expected.replace('\'', '"'));
  }
}
