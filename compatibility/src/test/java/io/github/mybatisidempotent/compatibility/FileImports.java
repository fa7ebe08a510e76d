package io.github.mybatisidempotent.compatibility;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.transaction.annotation.Transactional;

/** One key for a whole method, whose work can fail with a checked exception. */
class FileImports {
  private final DedupKeys keys;
  private final OrderMapper orders;

  FileImports(DedupKeys keys, OrderMapper orders) {
    this.keys = keys;
    this.orders = orders;
  }

  @Transactional(rollbackFor = Exception.class)
  public void importFile(String fileId, Path file) throws IOException {
    if (keys.claim(DedupKey.of("import", fileId))) {
      Files.readAllLines(file).forEach(orders::createUnguarded);
    }
  }
}
