import { Page } from "../../ui";
import { ConfigurationTabs } from "../plan/ConfigurationTabs";
import { Export } from "./Export";
import { Import } from "./Import";
import { Unmanaged } from "./Unmanaged";

export default function Transfer() {
  return (
    <Page title="Import and export" description="An import changes only the HCL. Your clients change when you apply the plan.">
      <ConfigurationTabs>
        {(global) => (
          <>
            <Import global={global} />
            <Export global={global} />
          </>
        )}
      </ConfigurationTabs>
      <Unmanaged />
    </Page>
  );
}
