package io.github.mybatisidempotent.spring.internal.json;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonFormat;
import io.github.mybatisidempotent.ResultCodec;
import java.lang.reflect.Type;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.introspect.VisibilityChecker;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.module.SimpleModule;

/** Jackson 3, which shares no type with Jackson 2 but the annotations. */
final class Jackson3 extends Json {
  private final JsonMapper mapper;

  Jackson3() {
    SimpleModule rules =
        new SimpleModule()
            .addAbstractTypeMapping(Set.class, LinkedHashSet.class)
            .addDeserializer(Class.class, new NoClass<>())
            .addDeserializer(JavaType.class, new NoClass<>())
            .addKeyDeserializer(Class.class, new NoClassKey());
    JsonMapper.Builder builder =
        JsonMapper.builder()
            .annotationIntrospector(new ByFields())
            .polymorphicTypeValidator(new NoClassNames())
            .addModules(
                modules(JacksonModule.class, "tools.jackson.module.kotlin.KotlinModule$Builder"))
            .addModule(rules)
            .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .disable(
                EnumFeature.READ_ENUMS_USING_TO_STRING, EnumFeature.WRITE_ENUMS_USING_TO_STRING)
            .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID);
    for (Class<?> type : AS_MILLIS) {
      builder.withConfigOverride(
          type, own -> own.setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.NUMBER)));
    }
    mapper = builder.build();
  }

  @Override
  public @Nullable Object values(byte[] json) {
    return mapper
        .readerFor(Object.class)
        .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .with(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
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
    public VisibilityChecker findAutoDetectVisibility(
        MapperConfig<?> config, AnnotatedClass type, VisibilityChecker usual) {
      return super.findAutoDetectVisibility(
          config,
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
    public Validity validateBaseType(DatabindContext context, JavaType base) {
      return Validity.DENIED;
    }
  }

  private static final class NoClass<T> extends ValueDeserializer<T> {
    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) {
      throw new IllegalArgumentException(NO_CLASS_NAMES);
    }
  }

  private static final class NoClassKey extends KeyDeserializer {
    @Override
    public Object deserializeKey(String key, DeserializationContext context) {
      throw new IllegalArgumentException(NO_CLASS_NAMES);
    }
  }
}
