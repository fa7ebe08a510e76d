package io.github.mybatisidempotent.sharding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.LocalServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.apache.shardingsphere.driver.api.yaml.YamlShardingSphereDataSourceFactory;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/**
 * Two MySQL servers, shared by all tests. Each has a shard, and a replica that never catches up.
 */
final class Cluster implements AutoCloseable {
  static final DocSnippets PAGE = DocSnippets.of("docs/reference/sharding.md");
  static final String SHARDED = PAGE.block("yaml", "!SHARDING");

  static final class Resolver extends TypeBasedParameterResolver<Cluster> {
    @Override
    public Cluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(Cluster.class, type -> new Cluster(), Cluster.class);
    }
  }

  final List<LocalServer> servers;
  final List<TestDatabase> shards;
  private final List<TestDatabase> replicas;
  private final Map<String, DataSource> started = new HashMap<>();

  private Cluster() {
    servers = Stream.of(0, 1).parallel().map(i -> startServer()).toList();
    shards = servers.stream().map(Cluster::createDatabase).toList();
    replicas = servers.stream().map(Cluster::createDatabase).toList();
  }

  /** Starts ShardingSphere, once for each configuration. */
  DataSource start(String yaml) throws Exception {
    if (!started.containsKey(yaml)) {
      byte[] bytes = withAddresses(yaml).getBytes(UTF_8);
      started.put(yaml, YamlShardingSphereDataSourceFactory.createDataSource(bytes));
    }
    return started.get(yaml);
  }

  String withAddresses(String yaml) {
    String text =
        "databaseName: shop_" + UUID.randomUUID().toString().substring(0, 8) + "\n" + yaml;
    for (int i = 0; i < 2; i++) {
      text = text.replace("jdbc:mysql://db" + i + "/shop", shards.get(i).url());
      text = text.replace("jdbc:mysql://replica" + i + "/shop", replicas.get(i).url());
    }
    // Connector/J takes the pool's credentials over the URL's.
    text = text.replace("username: shop", "username: " + shards.get(0).user());
    for (int i = 0; text.contains("password: secret"); i++) {
      text = text.replaceFirst("password: secret", "password: " + shards.get(i % 2).password());
    }
    return text;
  }

  static SqlSessionFactory factory(DataSource dataSource, String dedupTable) {
    Configuration configuration =
        new Configuration(new Environment("shop", new JdbcTransactionFactory(), dataSource));
    configuration.addInterceptor(IdempotentInterceptor.builder().dedupTable(dedupTable).build());
    configuration.addMapper(Shop.class);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  /** Leaves users 0 to 5, each with a balance of 100 on the shard of their parity. */
  void reset() {
    for (int i = 0; i < 2; i++) {
      shards
          .get(i)
          .execute(
              "DELETE FROM orders",
              "DELETE FROM idempotent_key",
              "DELETE FROM account",
              "INSERT INTO account (user_id) VALUES (%d), (%d), (%d)".formatted(i, i + 2, i + 4));
    }
  }

  /** A number from each shard, read past ShardingSphere. */
  List<Long> each(String sql) {
    return shards.stream().map(shard -> shard.number(sql)).toList();
  }

  List<Long> count(String table) {
    return each("SELECT COUNT(*) FROM " + table);
  }

  void onEach(String... sql) {
    shards.forEach(shard -> shard.execute(sql));
  }

  @Override
  public void close() {
    try {
      for (DataSource dataSource : started.values()) {
        ((AutoCloseable) dataSource).close();
      }
      Stream.concat(shards.stream(), replicas.stream()).forEach(db -> db.dataSource().close());
    } catch (Exception e) {
      throw new IllegalStateException(e);
    } finally {
      servers.forEach(LocalServer::close);
    }
  }

  /** Its commits survive the death of the process, which is all that a test does to it. */
  private static LocalServer startServer() {
    return LocalServer.start(
        Vendor.MYSQL,
        "--skip-log-bin",
        "--skip-performance-schema",
        "--innodb-flush-log-at-trx-commit=2",
        "--innodb-lock-wait-timeout=2");
  }

  private static TestDatabase createDatabase(LocalServer server) {
    TestDatabase database = server.createDatabase("sslMode=DISABLED");
    database.runScript(Vendor.MYSQL.schemaResource());
    database.runScript(Vendor.MYSQL.resultsResource());
    database.execute(
        "CREATE TABLE account (user_id BIGINT PRIMARY KEY, balance BIGINT DEFAULT 100, version BIGINT DEFAULT 0)",
        "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, user_id BIGINT, request_id VARCHAR(40), amount BIGINT)");
    return database;
  }
}
