<configuration>
  <!-- The tests stop Redis on purpose, and its client would fill the output. -->
  <root level="off"/>
</configuration>
