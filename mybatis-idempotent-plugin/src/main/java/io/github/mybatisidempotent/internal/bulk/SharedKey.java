package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dedup.DedupRule;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.version.VersionRule;
import io.github.mybatisidempotent.internal.write.Request;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** A dedup key that reads nothing of the elements, and so stands for the whole call. */
final class SharedKey {
  private SharedKey() {}

  /** Null if each element has a key of its own. */
  static @Nullable Key of(Request request, EachRule rule, Elements elements) {
    DedupRule dedup = request.plan().dedup;
    ElementArguments first = elements.arguments(0);
    if (dedup == null || rule.loops || !rule.keyPaths.stream().allMatch(first::isShared)) {
      return null;
    }
    if (dedup.onDuplicate == OnDuplicate.REPLAY) {
      throw new InvalidGuardException(
          "Its key is the same for all elements, and REPLAY keeps only one row's generated key for each."
              + " Add a property of the element to the key, or use SKIP or THROW.");
    }
    MappedStatement statement = rule.forOneElement(request.statement());
    VersionRule versions = request.plan().version;
    PropertyPath version = versions == null ? null : versions.path;
    Key key = dedup.key(statement, first, version, request.startingVersions());
    if (rule.fingerprintPaths.stream().allMatch(first::isShared)) {
      return key;
    }
    // The payload is all of the elements, in their order.
    for (int i = 1; i < elements.size(); i++) {
      key =
          key.withPayloadOf(
              dedup.key(statement, elements.arguments(i), version, request.startingVersions()));
    }
    return key;
  }
}
