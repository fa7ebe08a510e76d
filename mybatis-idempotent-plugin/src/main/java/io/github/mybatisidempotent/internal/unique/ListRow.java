package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.write.Call;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One element of a {@link UniqueList}, which has passed the other plugins and the checks of its
 * key.
 */
final class ListRow {
  final InsertCall call;
  final UniqueWriter writer;
  private final Call element;
  private @Nullable List<@Nullable Object> key;

  /** Its row's AUTO_INCREMENT id, once that has been looked up. */
  long id;

  ListRow(Call element, InsertCall call, UniqueWriter writer) {
    this.element = element;
    this.call = call;
    this.writer = writer;
  }

  /** The first use fixes the values, so that later changes to the arguments do not show. */
  List<Setter> values() throws SQLException {
    return call.own.setters();
  }

  long bytes() throws SQLException {
    long bytes = 0;
    for (Setter setter : values()) {
      bytes += BulkDialect.bytesOf(setter.value);
    }
    return bytes;
  }

  /** The values that are bound to its key. Rows with equal ones clash, and so may others. */
  List<@Nullable Object> key() throws SQLException {
    if (key == null) {
      key = new ArrayList<>(2);
      for (Fragment given : writer.key.firstRowsKey) {
        for (int i = 0; i < given.placeholders(); i++) {
          Object value = values().get(given.first() + i).value;
          key.add(
              value instanceof Integer || value instanceof Short || value instanceof Byte
                  ? (Object) ((Number) value).longValue()
                  : value instanceof byte[] binary ? ByteBuffer.wrap(binary) : value);
        }
      }
    }
    return key;
  }

  Duplicate asDuplicate(List<Object> values) {
    return new Duplicate(element.index(), writer.key.sql.table(), values, null);
  }

  void settle(int written) {
    if (written == 0) {
      call.keys.restore();
    } else {
      call.giveVersions(written);
      element.counted(written);
    }
  }
}
