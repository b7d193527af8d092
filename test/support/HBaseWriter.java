// Puts rows through HBase's own client, and logs each that is acknowledged. On a local port it answers `rows` with the
// table's keys, and `servers` with what the master says, which spares each question the start of a JVM.
import java.io.*;
import java.net.*;
import java.security.Security;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

public class HBaseWriter {
  static final TableName TABLE = TableName.valueOf("written");
  static final byte[] FAMILY = Bytes.toBytes("f");
  static final int REGIONS = 6;
  static final int PAUSE_MS = 50;

  public static void main(String[] arguments) throws Exception {
    // A replaced pod has a new address.
    Security.setProperty("networkaddress.cache.ttl", "0");
    Security.setProperty("networkaddress.cache.negative.ttl", "0");
    Configuration settings = HBaseConfiguration.create();
    settings.set("hbase.zookeeper.quorum", arguments[0]);
    settings.set("zookeeper.znode.parent", arguments[1]);
    settings.setInt("hbase.client.pause", 20);
    settings.setInt("hbase.client.retries.number", 40);
    Connection connection = ConnectionFactory.createConnection(settings);
    Admin admin = connection.getAdmin();
    if (!admin.tableExists(TABLE)) {
      var family = ColumnFamilyDescriptorBuilder.of(FAMILY);
      byte[][] splits = new byte[REGIONS - 1][];
      for (int region = 1; region < REGIONS; region++) splits[region - 1] = Bytes.toBytes("" + region);
      admin.createTable(TableDescriptorBuilder.newBuilder(TABLE).setColumnFamily(family).build(), splits);
    }
    ServerSocket questions = new ServerSocket(7000, 8, InetAddress.getLoopbackAddress());
    new Thread(() -> answer(questions, connection)).start();

    Table table = connection.getTable(TABLE);
    // A row whose put failed is never sent again, so a retry cannot hide a loss.
    for (long count = System.currentTimeMillis(); ; count++) {
      String key = count % REGIONS + "-" + count;
      try {
        table.put(new Put(Bytes.toBytes(key)).addColumn(FAMILY, FAMILY, Bytes.toBytes(key)));
        System.out.println("ack " + key + " " + System.currentTimeMillis());
      } catch (IOException failure) {
        System.out.println("failed " + key + " " + failure.getClass());
      }
      Thread.sleep(PAUSE_MS);
    }
  }

  static void answer(ServerSocket questions, Connection connection) {
    while (true) {
      try (Socket asker = questions.accept(); Admin admin = connection.getAdmin(); Table table = connection.getTable(TABLE)) {
        PrintStream out = new PrintStream(asker.getOutputStream());
        if (new BufferedReader(new InputStreamReader(asker.getInputStream())).readLine().equals("rows")) {
          for (Result row : table.getScanner(new Scan())) out.println("row " + Bytes.toString(row.getRow()));
        } else {
          out.println("master " + admin.getMaster().getHostname());
          for (ServerName server : admin.getRegionServers())
            out.println("server " + server.getHostname() + " " + admin.getRegions(server).size());
          for (ServerName server : admin.listDecommissionedRegionServers()) out.println("draining " + server.getHostname());
        }
        out.println("end");
      } catch (Exception failure) {
        failure.printStackTrace();
      }
    }
  }
}
