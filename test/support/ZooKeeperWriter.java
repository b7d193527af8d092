// Creates PARENT/0, PARENT/1, ... through ZooKeeper's own client, and logs each write that is acknowledged.
import java.security.Security;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;

public class ZooKeeperWriter {
  static final int SESSION_MS = 10_000;
  static final int PAUSE_MS = 25;

  public static void main(String[] arguments) throws Exception {
    String servers = arguments[0];
    String parent = arguments[1];
    // A replaced pod has a new address.
    Security.setProperty("networkaddress.cache.ttl", "0");
    Security.setProperty("networkaddress.cache.negative.ttl", "0");

    ZooKeeper client = null;
    boolean hasParent = false;
    // A key whose write failed is never sent again, so a retry cannot hide a loss.
    for (long key = 0; ; key++) {
      if (client == null || !client.getState().isAlive()) client = new ZooKeeper(servers, SESSION_MS, event -> {});
      try {
        if (!hasParent && client.exists(parent, false) == null) create(client, parent);
        hasParent = true;
        create(client, parent + "/" + key);
        System.out.println("ack " + key + " " + System.currentTimeMillis());
      } catch (KeeperException failure) {
        System.out.println("failed " + key + " " + failure.code());
      }
      Thread.sleep(PAUSE_MS);
    }
  }

  static void create(ZooKeeper client, String path) throws KeeperException, InterruptedException {
    client.create(path, new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
  }
}
