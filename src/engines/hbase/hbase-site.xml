<?xml version="1.0" encoding="UTF-8"?>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <!-- Where ZooKeeper is. Keelson writes that file. -->
  <xi:include href="hbase-zookeeper.xml"/>
  <property>
    <name>hbase.cluster.distributed</name>
    <value>true</value>
  </property>
  <!-- A server goes by its pod's DNS name, whichever other names its address has. -->
  <property>
    <name>hbase.unsafe.regionserver.hostname.disable.master.reversedns</name>
    <value>true</value>
  </property>
  <!-- A port-forward arrives on loopback. -->
  <property>
    <name>hbase.master.ipc.address</name>
    <value>0.0.0.0</value>
  </property>
  <property>
    <name>hbase.regionserver.ipc.address</name>
    <value>0.0.0.0</value>
  </property>
  <property>
    <name>hbase.master.ui.readonly</name>
    <value>true</value>
  </property>
  <property>
    <name>zookeeper.session.timeout</name>
    <value>90000</value>
  </property>
</configuration>
