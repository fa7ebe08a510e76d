package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.internal.jdk.Frames;
import java.util.List;

/**
 * For a logical delete by id, MyBatis-Plus makes an entity of its own and calls the mapper again.
 * Only the callers tell that object from the application's.
 */
public final class PlusDeletes {
  private static final String MAPPER = "com.baomidou.mybatisplus.core.mapper.BaseMapper";

  /** Makes the object in older releases. It passes on the application's too. */
  private static final String SERVICE =
      "com.baomidou.mybatisplus.extension.service.impl.ServiceImpl";

  private PlusDeletes() {}

  public static boolean hasMadeTheObject(boolean itHasNoVersion) {
    List<String> callers =
        Frames.walk(
            frames ->
                frames
                    .filter(
                        frame ->
                            frame.getMethodName().equals("deleteById")
                                || (frame.getClassName().equals(SERVICE)
                                    && frame.getMethodName().startsWith("remove")))
                    .limit(2)
                    .map(Frames.Frame::getClassName)
                    .toList());
    return callers.indexOf(MAPPER) == 1 || (itHasNoVersion && callers.contains(SERVICE));
  }
}
