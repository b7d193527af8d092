// What a stand-in image is made of.

export interface Layer {
  readonly name: string;
  /** All that the content depends on, as JSON data. A cached layer is rebuilt when this changes. */
  readonly inputs: unknown;
  /** Puts the layer's files into an empty directory. */
  readonly fill: (root: string) => Promise<unknown>;
}

export interface Image {
  readonly layers: readonly Layer[];
  /** The `config` object of an OCI image. */
  readonly config: {
    readonly Env: readonly string[];
    readonly Entrypoint?: readonly string[];
    readonly Cmd?: readonly string[];
    readonly WorkingDir?: string;
    readonly User?: string;
  };
}

export interface Recipe {
  /** The official image's full name, without a tag. */
  readonly repository: string;
  /** Throws if the tag is not offered. */
  readonly image: (tag: string) => Image;
}

export const systemPath = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
