package io.github.mybatisidempotent.spring.internal.json;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.KeyDeserializer;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.exc.InvalidDefinitionException;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.introspect.VisibilityChecker;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.PolymorphicTypeValidator;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.github.mybatisidempotent.ResultCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Jackson 2.12 and later. */
final class Jackson2 extends Json {
  private final JsonMapper mapper;

  Jackson2() {
    SimpleModule rules =
        new SimpleModule()
            .addAbstractTypeMapping(Set.class, LinkedHashSet.class)
            .addDeserializer(Class.class, new NoClass<>())
            .addDeserializer(JavaType.class, new NoClass<>())
            .addKeyDeserializer(Class.class, new NoClassKey());
    mapper =
        JsonMapper.builder()
            .annotationIntrospector(new ByFields())
            .polymorphicTypeValidator(new NoClassNames())
            .addModules(
                modules(
                    com.fasterxml.jackson.databind.Module.class,
                    "com.fasterxml.jackson.datatype.jdk8.Jdk8Module",
                    "com.fasterxml.jackson.datatype.jsr310.JavaTimeModule",
                    "com.fasterxml.jackson.module.paramnames.ParameterNamesModule",
                    "com.fasterxml.jackson.module.kotlin.KotlinModule$Builder"))
            .addModule(rules)
            .disable(
                DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(
                SerializationFeature.FAIL_ON_EMPTY_BEANS,
                SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
                SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .build();
    for (Class<?> type : AS_MILLIS) {
      mapper.configOverride(type).setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER));
    }
  }

  @Override
  public @Nullable Object values(byte[] json) throws IOException {
    return mapper
        .readerFor(Object.class)
        .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
        .readValue(json);
  }

  @Override
  ResultCodec<Object> codec(Type type) {
    JavaType declared = mapper.constructType(type);
    ObjectWriter writer = mapper.writerFor(declared);
    ObjectReader reader = mapper.readerFor(declared);
    return ResultCodec.of(writer::writeValueAsBytes, reader::readValue);
  }

  @Override
  boolean isAboutTheType(Exception failure) {
    return failure instanceof InvalidDefinitionException;
  }

  private static final class ByFields extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public VisibilityChecker<?> findAutoDetectVisibility(
        AnnotatedClass type, VisibilityChecker<?> usual) {
      return super.findAutoDetectVisibility(
          type,
          isStoredByFields(type.getRawType())
              ? usual
                  .withFieldVisibility(Visibility.ANY)
                  .withGetterVisibility(Visibility.NONE)
                  .withIsGetterVisibility(Visibility.NONE)
                  .withSetterVisibility(Visibility.NONE)
              : usual);
    }
  }

  private static final class NoClassNames extends PolymorphicTypeValidator.Base {
    private static final long serialVersionUID = 1L;

    @Override
    public Validity validateBaseType(MapperConfig<?> config, JavaType base) {
      return Validity.DENIED;
    }
  }

  private static final class NoClass<T> extends JsonDeserializer<T> {
    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
      throw new IOException(NO_CLASS_NAMES);
    }
  }

  private static final class NoClassKey extends KeyDeserializer {
    @Override
    public Object deserializeKey(String key, DeserializationContext context) throws IOException {
      throw new IOException(NO_CLASS_NAMES);
    }
  }
}
